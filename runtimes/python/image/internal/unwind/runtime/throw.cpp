// The part of the C++ ABI that throws and catches, which zig's library for WASI leaves out. This is linked
// before all other C++, which would pull in that library's stand-ins. The ABI's own header is not included:
// it says that a throw never returns.
#include <cstdlib>
#include <new>
#include <typeinfo>

extern "C" {
#include "unwind.h"
void setTempRet0(int);
}

namespace {

// The virtual functions that the ABI's library gives every type_info.
struct Type : std::type_info {
    virtual void first() const;
    virtual void second() const;
    virtual bool can_catch(const std::type_info *thrown, void *&object) const = 0;
};

using Destructor = void *(*)(void *);

// Lies just before a thrown object.
struct alignas(16) Header {
    int owners;
    const std::type_info *type;
    Destructor destroy;
    void *as_caught;
};

Header *header(void *object) { return static_cast<Header *>(object) - 1; }

constexpr int most_caught = 4096;
void *caught[most_caught], *flying;
int handlers, uncaught;

// For when the heap is full.
Header spare[16];
bool spare_taken;

// Takes over one owner's share of an exception.
void launch(void *object) {
    flying = object;
    uncaught++;
    unwind_start(1, 0);
}

} // namespace

extern "C" {

void *__cxa_allocate_exception(size_t size) {
    auto *block = static_cast<Header *>(malloc(sizeof(Header) + size));
    if (block == nullptr) {
        if (spare_taken || size > sizeof spare - sizeof(Header)) {
            abort();
        }
        spare_taken = true;
        block = spare;
    }
    return block + 1;
}

void __cxa_free_exception(void *object) {
    if (header(object) == spare) {
        spare_taken = false;
    } else {
        free(header(object));
    }
}

void *__cxa_init_primary_exception(void *object, const std::type_info *type, Destructor destroy) {
    *header(object) = {0, type, destroy, object};
    return header(object);
}

void __cxa_increment_exception_refcount(void *object) {
    if (object != nullptr) {
        header(object)->owners++;
    }
}

void __cxa_decrement_exception_refcount(void *object) {
    if (object != nullptr && --header(object)->owners == 0) {
        if (header(object)->destroy != nullptr) {
            header(object)->destroy(object);
        }
        __cxa_free_exception(object);
    }
}

void __cxa_throw(void *object, const std::type_info *type, Destructor destroy) {
    *header(object) = {1, type, destroy, object};
    launch(object);
}

void __cxa_rethrow_primary_exception(void *object) {
    if (object == nullptr) {
        abort();
    }
    header(object)->owners++;
    launch(object);
}

void __cxa_rethrow() { __cxa_rethrow_primary_exception(handlers ? caught[handlers - 1] : nullptr); }

// Goes on after a frame's destructors have run.
void __resumeException(void *object) {
    flying = object;
    unwind_start(1, 0);
}

// Finds which of a frame's handlers takes the exception. A null type takes any.
void *unwind_match(int count, const int *types) {
    Header *thrown = header(flying);
    setTempRet0(reinterpret_cast<int>(thrown->type));
    thrown->as_caught = flying;
    for (int i = 0; i < count && types[i] != 0; i++) {
        void *object = flying;
        if (reinterpret_cast<const Type *>(types[i])->can_catch(thrown->type, object)) {
            thrown->as_caught = object;
            setTempRet0(types[i]);
            break;
        }
    }
    return flying;
}

int llvm_eh_typeid_for(int type) { return type; }

void *__cxa_get_exception_ptr(void *object) { return header(object)->as_caught; }

void *__cxa_begin_catch(void *object) {
    if (handlers == most_caught) {
        abort();
    }
    caught[handlers++] = object;
    uncaught--;
    return header(object)->as_caught;
}

void __cxa_end_catch() { __cxa_decrement_exception_refcount(caught[--handlers]); }

void *__cxa_current_primary_exception() {
    void *object = handlers ? caught[handlers - 1] : nullptr;
    __cxa_increment_exception_refcount(object);
    return object;
}

unsigned __cxa_uncaught_exceptions() { return uncaught; }
bool __cxa_uncaught_exception() { return uncaught > 0; }

} // extern "C"

// The library's own aborts when the heap is full.
void *operator new(size_t size) {
    void *block = malloc(size ? size : 1);
    if (block == nullptr) {
        __cxa_throw(new (__cxa_allocate_exception(sizeof(std::bad_alloc))) std::bad_alloc, &typeid(std::bad_alloc), nullptr);
    }
    return block;
}
