#include <stdint.h>

/* What is on its way up the stack: 0 for nothing, 1 for a C++ exception, or else a jmp_buf. */
extern uintptr_t unwind_pending;
/* How many invoke_* calls are in progress. */
extern int unwind_guards;
/* Where LLVM's code looks after such a call. */
extern uintptr_t __THREW__;

/* Starts unwinding. It returns, and so does each caller in turn. */
void unwind_start(uintptr_t what, int value);
void *unwind_match(int count, const int *types);

__asm__(".globaltype __stack_pointer, i32");

/* The frames that were left early have not given back their part of the stack. */
#define GUARDED(call)                                                           \
    uintptr_t stack;                                                            \
    __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(stack)); \
    unwind_guards++;                                                            \
    call;                                                                       \
    unwind_guards--;                                                            \
    if (unwind_pending) {                                                       \
        __THREW__ = unwind_pending;                                             \
        unwind_pending = 0;                                                     \
        __asm__ volatile("local.get %0\nglobal.set __stack_pointer" ::"r"(stack)); \
    }
