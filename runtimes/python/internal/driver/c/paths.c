/* The working folder. wasi-libc's own version takes "" for it, so that os.path.exists("") is true,
 * and keeps ".." in it, so that os.getcwd() is not a clean path. Defining both of these keeps that
 * version out of the link. */
#include "driver.h"

#include <sys/stat.h>
#include <wasi/libc-find-relpath.h>

extern char *__wasilibc_cwd;

int chdir(const char *path) {
    static char current[PATH_MAX];
    char resolved[PATH_MAX];
    struct stat status;
    if (stat(path, &status) < 0 || realpath(path, resolved) == NULL) {
        return -1;
    }
    if (!S_ISDIR(status.st_mode)) {
        errno = ENOTDIR;
        return -1;
    }
    __wasilibc_cwd = strcpy(current, resolved);
    return 0;
}

/* libc's linkat finds both of its paths in one buffer. Trading buffers keeps the first intact. */
static void trade(char **buffer, size_t *room) {
    static char *spare;
    static size_t spare_room;
    char *given = *buffer;
    size_t given_room = *room;
    *buffer = spare;
    *room = spare_room;
    spare = given;
    spare_room = given_room;
}

/* A snapshot's guest has one preopened folder, "/", so every path is made relative to that. */
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **relative, size_t *room, int may_grow) {
    const int root = 3;
    const char *start = path[0] == '/' ? "" : __wasilibc_cwd;
    size_t needed = strlen(start) + strlen(path) + sizeof "./";
    if (path[0] == '\0' || (needed > *room && !may_grow)) {
        errno = ENOENT;
        return -1;
    }
    if (may_grow) {
        trade(relative, room);
    }
    if (needed > *room) {
        char *grown = realloc(*relative, needed);
        if (grown == NULL) {
            return -1;
        }
        *relative = grown;
        *room = needed;
    }
    stpcpy(stpcpy(stpcpy(stpcpy(*relative, "."), start), "/"), path);
    *prefix = "";
    return root;
}
