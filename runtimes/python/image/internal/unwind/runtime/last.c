/* This is linked just after the code that unwinds. */
__attribute__((export_name("unwind:end"))) void unwind_end(void) {}
