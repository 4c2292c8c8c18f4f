// Properties that are known when compiling, and the types that take them.
#pragma once
#pragma GCC system_header

#include <sluice/queue.hpp>

namespace sluice {
template <class Key, auto... Values> struct property {};

constexpr std::uint64_t place(const char *file, unsigned line, unsigned column) {
    std::uint64_t hash = line << 12 | column;
    while (*file) hash = (hash ^ std::uint8_t(*file++)) * 0x100000001b3;
    return hash | 1ull << 63;
}
} // namespace sluice

#define SLUICE_FLAG(name) inline constexpr sluice::property<struct name##_key> name;
#define SLUICE_VALUE(name) struct name##_key; template <auto... Values> inline constexpr sluice::property<name##_key, Values...> name;

namespace sycl::ext::oneapi::experimental {
template <class... Each> struct properties {
    using is_property_list = void;
    constexpr properties() = default;
    template <class = void> constexpr properties(Each...) {}
    template <class One> static constexpr bool has = (std::is_same_v<std::decay_t<One>, Each> || ...);
};
template <class... Each> properties(Each...) -> properties<Each...>;
using empty_properties_t = properties<>;
struct properties_tag {};

SLUICE_FLAG(device_image_scope) SLUICE_FLAG(host_access_none) SLUICE_FLAG(host_access_read)
SLUICE_FLAG(host_access_write) SLUICE_FLAG(host_access_read_write) SLUICE_FLAG(init_mode_reprogram)
SLUICE_FLAG(init_mode_reset) SLUICE_FLAG(restrict) SLUICE_FLAG(unaliased) SLUICE_VALUE(alignment)

#define SLUICE_HERE std::uint64_t here = sluice::place(__builtin_FILE(), __builtin_LINE(), __builtin_COLUMN())
template <class T, class Properties = empty_properties_t> class device_global {
    template <auto &One> static constexpr bool has = Properties::template has<decltype(One)>;
    struct at_place {
        std::uint64_t number;
    };
    T value;
    // Packed, so that it is the last 8 bytes.
    __attribute__((packed)) sluice::state_id id;
    static_assert(alignof(T) <= 8, "a device_global cannot be aligned to more than 8 bytes");

public:
    using element_type = std::remove_extent_t<T>;
    using host_element = std::remove_all_extents_t<T>;
    static constexpr std::size_t host_count = sizeof(T) / sizeof(host_element);
    static constexpr bool host_reads = !has<host_access_none> && !has<host_access_write>;
    static constexpr bool host_writes = !has<host_access_none> && !has<host_access_read>;

    constexpr device_global(at_place here = {sluice::place(__builtin_FILE(), __builtin_LINE(), __builtin_COLUMN())})
        : value{}, id{here.number} {}
    template <class U = T, class = std::enable_if_t<!std::is_array_v<U>>>
    constexpr device_global(const std::common_type_t<U> &initial, SLUICE_HERE) : value(initial), id{here} {}
    template <class U = T, class = std::enable_if_t<std::rank_v<U> == 1>>
    constexpr device_global(std::initializer_list<element_type> initial, SLUICE_HERE) : value{}, id{here} {
        for (std::size_t at = 0; at < initial.size(); at++) value[at] = initial.begin()[at];
    }
    device_global(const device_global &) = delete;

    T &get() {
        if (!__sluice_device) sluice::only_in_kernels("a device_global's value");
        return value;
    }
    operator T &() { return get(); }
    T *operator->() { return &get(); }
    template <class U = T> std::enable_if_t<!std::is_array_v<U>, device_global &> operator=(const std::common_type_t<U> &next) {
        return get() = next, *this;
    }
    device_global &operator=(device_global &other) { return get() = other.get(), *this; }
    template <class Index> auto &operator[](Index index) { return get()[index]; }

    host_element *host_address(std::size_t start, std::size_t count) {
        if (start > host_count || count > host_count - start) throw exception(errc::invalid, "a copy goes past a device_global");
        void *shared = sluice::state(id.number);
        return static_cast<host_element *>(shared ? shared : &value) + start;
    }
};
#undef SLUICE_HERE

template <class T, class Properties = empty_properties_t> class annotated_arg {
    T value;

public:
    annotated_arg() = default;
    template <class... Each> annotated_arg(const T &value, Each...) : value(value) {}
    operator T() const { return value; }
    T get() const { return value; }
    template <class U = T, class = std::enable_if_t<std::is_pointer_v<U>>> U operator->() const { return value; }
};

template <class T, class Properties = empty_properties_t> class annotated_ptr {
    T *pointer = nullptr;

public:
    annotated_ptr() = default;
    template <class... Each> explicit annotated_ptr(T *pointer, Each...) : pointer(pointer) {}
    template <class Others> annotated_ptr(annotated_ptr<T, Others> other) : pointer(other.get()) {}
    T *get() const { return pointer; }
    T &operator*() const { return *pointer; }
    T &operator[](std::ptrdiff_t index) const { return pointer[index]; }
    explicit operator bool() const { return pointer; }
    annotated_ptr operator+(std::ptrdiff_t count) const { return annotated_ptr(pointer + count); }
    annotated_ptr &operator++() { return ++pointer, *this; }
    annotated_ptr operator++(int) { return annotated_ptr(pointer++); }
};
} // namespace sycl::ext::oneapi::experimental

// They describe ports and timing that Sluice chooses itself, so they change nothing.
namespace sycl::ext::intel::experimental {
enum class protocol_name { avalon_streaming, avalon_streaming_uses_ready, avalon_mm, avalon_mm_uses_ready };
enum class latency_control_type { none, exact, max, min };
SLUICE_FLAG(conduit) SLUICE_FLAG(register_map) SLUICE_FLAG(stable) SLUICE_FLAG(read_write_mode_read)
SLUICE_FLAG(read_write_mode_write) SLUICE_FLAG(read_write_mode_readwrite) SLUICE_FLAG(protocol_avalon_streaming)
SLUICE_FLAG(protocol_avalon_streaming_uses_ready) SLUICE_FLAG(protocol_avalon_mm) SLUICE_FLAG(protocol_avalon_mm_uses_ready)
SLUICE_FLAG(streaming_interface_accept_downstream_stall) SLUICE_FLAG(streaming_interface_remove_downstream_stall)
SLUICE_VALUE(buffer_location) SLUICE_VALUE(awidth) SLUICE_VALUE(dwidth) SLUICE_VALUE(latency) SLUICE_VALUE(maxburst)
SLUICE_VALUE(wait_request) SLUICE_VALUE(ready_latency) SLUICE_VALUE(bits_per_symbol) SLUICE_VALUE(uses_valid)
SLUICE_VALUE(first_symbol_in_high_order_bits) SLUICE_VALUE(protocol) SLUICE_VALUE(streaming_interface)
SLUICE_VALUE(register_map_interface) SLUICE_VALUE(pipelined) SLUICE_VALUE(latency_anchor_id)
SLUICE_VALUE(latency_constraint) SLUICE_VALUE(invocation_capacity) SLUICE_VALUE(response_capacity)
namespace property::usm {
struct buffer_location : sluice::hint { using hint::hint; };
} // namespace property::usm
} // namespace sycl::ext::intel::experimental
#undef SLUICE_FLAG
#undef SLUICE_VALUE
