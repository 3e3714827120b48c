/* WebAssembly has no floating-point status. This keeps the flags that numpy raises itself, so that it
 * still warns of integer overflow and of integer division by zero. */
#pragma once
#define FE_DIVBYZERO 1
#define FE_OVERFLOW 2
#define FE_UNDERFLOW 4
#define FE_INVALID 8
__attribute__((weak)) int belljar_raised_flags;
#define feraiseexcept(flags) (belljar_raised_flags |= (flags), 0)
#define feclearexcept(flags) (belljar_raised_flags &= ~(flags), 0)
#define fetestexcept(flags) (belljar_raised_flags & (flags))
