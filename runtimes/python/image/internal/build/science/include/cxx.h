// Comes before all C++. The library for WASI has no threads, so these stand in for a single one.
#pragma once
#include <cstdlib>
#define restrict __restrict // in CPython's pthread stubs

namespace std {
struct mutex {
    void lock() {}
    bool try_lock() { return true; }
    void unlock() {}
};
struct recursive_mutex : mutex {};
struct condition_variable {
    void notify_all() {}
    template <class... Any> void wait(Any &&...) { abort(); } // nothing could wake it
};
struct thread {
    template <class... Any> explicit thread(Any &&...) { abort(); }
    void join() {}
    static unsigned hardware_concurrency() { return 1; }
};
} // namespace std
