/* wasi-libc's header insists on WebAssembly's own exceptions. LLVM lowers these two by their names. */
#pragma once
#ifdef __cplusplus
extern "C" {
#endif
typedef struct {
    void *words[2];
} jmp_buf[1];
__attribute__((returns_twice)) int setjmp(jmp_buf);
__attribute__((noreturn)) void longjmp(jmp_buf, int);
#ifdef __cplusplus
}
#endif
