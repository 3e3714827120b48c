/* A script that runs out of memory still needs a little, for its traceback and its clean-up. */
#include "driver.h"

#define RESERVE (1 << 20)
/* A request below this that fails means that the heap is full, not that the request was rash. */
#define SMALL (16 << 10)
/* Free heap in the snapshot, so that a small call does not have to grow the memory. */
#define SLACK (2 << 20)

static void *reserve;

void belljar_release_reserve(void) {
    free(reserve);
    reserve = NULL;
}

/* The request still fails, so that MemoryError is raised. */
static void *noted(void *block, size_t size) {
    if (block == NULL && size < SMALL) {
        belljar_release_reserve();
    }
    return block;
}

static void *allocate(void *context, size_t size) { return noted(malloc(size ? size : 1), size); }

static void *allocate_zeroed(void *context, size_t count, size_t size) {
    return count && size ? noted(calloc(count, size), count * size) : calloc(1, 1);
}

static void *resize(void *context, void *block, size_t size) { return noted(realloc(block, size ? size : 1), size); }

static void release(void *context, void *block) { free(block); }

void belljar_prepare_heap(void) {
    PyMemAllocatorEx allocator = {NULL, allocate, allocate_zeroed, resize, release};
    PyMem_SetAllocator(PYMEM_DOMAIN_RAW, &allocator);
    reserve = malloc(RESERVE);
    void *volatile slack = malloc(SLACK);
    free(slack);
}
