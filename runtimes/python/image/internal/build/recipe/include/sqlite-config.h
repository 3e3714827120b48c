/* SQLite with the features that desktop builds have. JSON is built in. */
#define SQLITE_ENABLE_FTS4 1
#define SQLITE_ENABLE_FTS5 1
#define SQLITE_ENABLE_MATH_FUNCTIONS 1
#define SQLITE_ENABLE_RTREE 1
#define SQLITE_MAX_VARIABLE_NUMBER 250000
#define SQLITE_TEMP_STORE 2
#define HAVE_LOCALTIME_R 1
#define HAVE_USLEEP 1

/* WASI has no file locks. This file system orders one guest's connections among themselves, and
 * takes one lock from the system, which is made to succeed. Other processes are not kept out. */
#define SQLITE_DEFAULT_UNIX_VFS "unix-excl"
#define _GNU_SOURCE 1
#define _WASI_EMULATED_MMAN 1 /* for its constants alone */
#include <fcntl.h>
#include <sys/mman.h>

static int lock_always(int descriptor, int command, ...) { return 0; }
#define fcntl lock_always
