/* The flag, and longjmp. This is linked just before the code that unwinds. */
#include <stdio.h>
#include <stdlib.h>

#include "unwind.h"

uintptr_t unwind_pending, __THREW__;
int unwind_guards, __threwValue;

/* Its body is copied to wherever the flag is tested. */
__attribute__((export_name("unwind:pending"))) uintptr_t unwind_is_pending(void) { return unwind_pending; }

__attribute__((noinline, export_name("unwind:start"))) void unwind_start(uintptr_t what, int value) {
    if (unwind_guards == 0) {
        fputs("nothing can catch an exception of native code\n", stderr);
        abort();
    }
    unwind_pending = what;
    __threwValue = value;
}

/* LLVM's second result. */
static int second;
int getTempRet0(void) { return second; }
void setTempRet0(int value) { second = value; }

struct landing {
    void *frame;
    int label;
};

void __wasm_setjmp(struct landing *buffer, int label, void *frame) { *buffer = (struct landing){frame, label}; }
int __wasm_setjmp_test(struct landing *buffer, void *frame) { return buffer->frame == frame ? buffer->label : 0; }
void emscripten_longjmp(uintptr_t buffer, int value) { unwind_start(buffer, value ? value : 1); }
