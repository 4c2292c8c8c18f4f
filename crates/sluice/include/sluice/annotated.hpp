// Arguments and pointers that have properties.
#pragma once
#pragma GCC system_header

#include <sluice/queue.hpp>

namespace sluice {
template <bool Holds, template <class> class Wrapper, class T> using wrapped_if = std::conditional_t<Holds, Wrapper<T>, as_plain<T>>;

// A value inside the types that tell the compiler how it is passed.
template <class T, class Properties> class annotated {
    template <class Key> static constexpr bool has = Properties::template has<Key>;
    using restricted = wrapped_if<has<oneapi::unaliased_key>, as_restrict, T>;
    using steady = wrapped_if<has<intel::stable_key>, as_stable, restricted>;
    std::conditional_t<has<intel::conduit_key>, as_conduit<steady>, wrapped_if<has<intel::register_map_key>, as_register, steady>> held;

public:
    annotated() = default;
    annotated(const T &value) : held{{{value}}} {}
    T get() const { return Properties::warn(), held.inner.inner.inner; }
};
} // namespace sluice

namespace sycl::ext::oneapi::experimental {
template <class T, class Properties = empty_properties_t> class annotated_arg {
    sluice::annotated<T, Properties> value;

public:
    annotated_arg() = default;
    template <class... Each> annotated_arg(const T &value, Each...) : value(value) {}
    operator T() const { return get(); }
    T get() const { return value.get(); }
    template <class U = T, class = std::enable_if_t<std::is_pointer_v<U>>> U operator->() const { return get(); }
};

template <class T, class Properties = empty_properties_t> class annotated_ptr {
    sluice::annotated<T *, Properties> pointer = nullptr;

public:
    annotated_ptr() = default;
    template <class... Each> explicit annotated_ptr(T *pointer, Each...) : pointer(pointer) {}
    template <class Others> annotated_ptr(annotated_ptr<T, Others> other) : pointer(other.get()) {}
    T *get() const { return pointer.get(); }
    auto &operator*() const { return *get(); }
    auto &operator[](std::ptrdiff_t index) const { return get()[index]; }
    explicit operator bool() const { return get(); }
    annotated_ptr operator+(std::ptrdiff_t count) const { return annotated_ptr(get() + count); }
    std::ptrdiff_t operator-(annotated_ptr other) const { return get() - other.get(); }
    annotated_ptr &operator++() { return *this = *this + 1; }
    annotated_ptr &operator--() { return *this = *this + -1; }
    annotated_ptr operator++(int) { return ++*this + -1; }
    annotated_ptr operator--(int) { return --*this + 1; }
};

#define SLUICE_ALLOCATORS(aligned, plain, ...)                                                                         \
    template <class T, class Properties = empty_properties_t>                                                          \
    annotated_ptr<T, Properties> aligned(std::size_t least, std::size_t count, const queue &where, __VA_ARGS__ Properties = {}) { \
        std::size_t asked = Properties::template number<alignment_key>(0);                                             \
        return annotated_ptr<T, Properties>(sycl::aligned_alloc<T>(std::max(least, asked), count, where));             \
    }                                                                                                                  \
    template <class T, class Properties = empty_properties_t>                                                          \
    annotated_ptr<T, Properties> plain(std::size_t count, const queue &where, __VA_ARGS__ Properties = {}) {           \
        return aligned_alloc_shared_annotated<T, Properties>(0, count, where);                                         \
    }
SLUICE_ALLOCATORS(aligned_alloc_shared_annotated, malloc_shared_annotated)
SLUICE_ALLOCATORS(aligned_alloc_host_annotated, malloc_host_annotated)
SLUICE_ALLOCATORS(aligned_alloc_device_annotated, malloc_device_annotated)
SLUICE_ALLOCATORS(aligned_alloc_annotated, malloc_annotated, usm::alloc, )
#undef SLUICE_ALLOCATORS

template <class T, class Properties> void free(annotated_ptr<T, Properties> &allocation, const queue &) {
    sluice::release(allocation.get());
}
} // namespace sycl::ext::oneapi::experimental
