//go:build wasmtime

/* Has wasmtime run on memory that the engine owns. wasmtime-go links the C functions for that but has no
 * wrappers for them, and its headers are out of this package's reach, so the declarations are repeated here. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "_cgo_export.h"

struct linear_memory {
    void *env;
    uint8_t *(*get)(void *env, size_t *size, size_t *capacity);
    void *(*grow)(void *env, size_t size);
    void (*finalize)(void *env);
};

struct memory_creator {
    void *env;
    void *(*create)(void *env, const void *type, size_t least, size_t most, size_t reserved, size_t guard, struct linear_memory *out);
    void (*finalize)(void *env);
};

void wasmtime_config_host_memory_creator_set(void *config, struct memory_creator *creator);
void wasmtime_config_async_stack_size_set(void *config, uint64_t size);
void *wasmtime_error_new(const char *message);

struct memory {
    uintptr_t handle;
    uint8_t *start;
    size_t room, size, capacity;
};

/* The memory for the instance that this thread is making. */
static __thread struct memory offered;

void belljar_offer_memory(uintptr_t handle, void *start, size_t room) { offered = (struct memory){handle, start, room}; }

static uint8_t *get(void *env, size_t *size, size_t *capacity) {
    struct memory *memory = env;
    *size = memory->size;
    *capacity = memory->capacity;
    return memory->start;
}

static void *grow(void *env, size_t size) {
    struct memory *memory = env;
    if (!belljarResize(memory->handle, size)) {
        return wasmtime_error_new("the memory limit was reached");
    }
    memory->size = size;
    return NULL;
}

static void *create(void *env, const void *type, size_t least, size_t most, size_t reserved, size_t guard, struct linear_memory *out) {
    /* Compiled code has no bounds checks within this much, so all of it has to be ours. */
    if (offered.start == NULL || reserved > offered.room || guard > offered.room - reserved) {
        return wasmtime_error_new("too little address space is reserved for wasmtime");
    }
    struct memory *memory = malloc(sizeof *memory);
    if (memory == NULL) {
        return wasmtime_error_new("the host is out of memory");
    }
    *memory = offered;
    memory->capacity = reserved;
    offered.start = NULL;
    void *error = grow(memory, least);
    if (error != NULL) {
        free(memory);
        return error;
    }
    *out = (struct linear_memory){memory, get, grow, free};
    return NULL;
}

void belljar_configure(void *config, size_t stack) {
    wasmtime_config_async_stack_size_set(config, stack); /* unused, but may not be the smaller */
    wasmtime_config_host_memory_creator_set(config, &(struct memory_creator){NULL, create, NULL});
}

/* The smallest stack that one of Go's threads can have. On macOS, all get the size of the first one's. */
size_t belljar_thread_stack(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0) {
        return 0;
    }
    size_t size = limit.rlim_cur;
#ifndef __APPLE__
    pthread_attr_t defaults;
    if (pthread_attr_init(&defaults) != 0) {
        return 0;
    }
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
#endif
    return size < limit.rlim_cur ? size : limit.rlim_cur;
}
