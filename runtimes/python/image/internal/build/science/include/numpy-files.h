/* There is no dup. numpy wants one only for a stream that it can close, so this makes one that leaves its descriptor open. */
#pragma once
#include <stdio.h>
#include <unistd.h>

static inline ssize_t belljar_read(void *fd, char *to, size_t size) { return read((int)fd, to, size); }

static inline ssize_t belljar_write(void *fd, const char *from, size_t size) {
    size_t done = 0; /* the stream would take a short write for a whole one */
    for (ssize_t n; done < size; done += n) {
        if ((n = write((int)fd, from + done, size - done)) <= 0) {
            return -1;
        }
    }
    return done;
}

static inline int belljar_seek(void *fd, off_t *offset, int whence) { return (*offset = lseek((int)fd, *offset, whence)) < 0 ? -1 : 0; }

static inline FILE *belljar_borrow(int fd, const char *mode) {
    cookie_io_functions_t functions = {belljar_read, belljar_write, belljar_seek, NULL};
    return fopencookie((void *)fd, mode, functions);
}
