// Variables whose type says where they live: `device_global`, `fpga_mem` and `fpga_datapath`.
#pragma once
#pragma GCC system_header

#include <sluice/properties.hpp>

namespace sluice {
// The lowest three bits are left clear.
constexpr std::uint64_t place(const char *file, unsigned line, unsigned column) {
    std::uint64_t hash = line << 12 | column;
    while (*file) hash = (hash ^ std::uint8_t(*file++)) * 0x100000001b3;
    return hash << 3 | 1ull << 63;
}

// The elements of an array of any rank, in order.
template <class T, class Element> constexpr void fill_from(T &to, const Element *&next, const Element *end) {
    if constexpr (std::is_array_v<T>)
        for (std::size_t at = 0; at < std::extent_v<T> && next != end; at++) fill_from(to[at], next, end);
    else to = *next++;
}

// `Where::apply` gives the value its attributes.
template <class T, class Where> class placed {
    T value;

public:
    using element_type = std::remove_extent_t<T>;
    placed() = default;
    template <class... Each, class = std::enable_if_t<(std::is_convertible_v<Each, std::remove_all_extents_t<T>> && ...)>>
    constexpr placed(const Each &...each) : value{static_cast<std::remove_all_extents_t<T>>(each)...} {}
    const T &get() const {
        if (__sluice_device) Where::template apply<sizeof(T), sizeof(std::remove_all_extents_t<T>)>(&value);
        return value;
    }
    T &get() { return const_cast<T &>(static_cast<const placed *>(this)->get()); }
    operator T &() { return get(); }
    operator const T &() const { return get(); }
    template <class Index> decltype(auto) operator[](Index index) { return get()[index]; }
    template <class Index> decltype(auto) operator[](Index index) const { return get()[index]; }
};

struct in_registers {
    template <std::size_t Bytes, std::size_t> static void apply(const void *value) { __sluice_attribute(value, Bytes, "register"); }
};

template <class Properties> struct in_ram {
    template <class Key> static constexpr long number = Properties::template number<Key>(-1);

    template <std::size_t Bytes, std::size_t Element> static void apply(const void *value) {
        constexpr long resource = number<intel::resource_key>, banks = number<intel::num_banks_key>;
        constexpr long word = number<intel::word_size_key>, stride = number<intel::stride_size_key>;
        __sluice_attribute(value, Bytes, "memory", -1, resource < 0 ? "" : resource ? "BLOCK_RAM" : "MLAB");
        if constexpr (banks >= 0) __sluice_attribute(value, Bytes, "numbanks", banks);
        if constexpr (word >= 0) __sluice_attribute(value, Bytes, "bankwidth", word * Element);
        if constexpr (constexpr long words = stride / (word > 0 ? word : 1); words > 1) {
            static_assert(banks > 1 && !(banks & (banks - 1)) && !(words & (words - 1)),
                          "`stride_size` needs `num_banks`, and both must be powers of two");
            __sluice_attribute(value, Bytes, "bank_bits", (banks - 1) * words);
        }
#define SLUICE_PASS(key, name)                                                                                         \
    if constexpr (number<intel::key> >= 0) __sluice_attribute(value, Bytes, name, number<intel::key>);
        SLUICE_PASS(ram_stitching_key, "force_pow2_depth")
        SLUICE_PASS(max_private_copies_key, "private_copies")
        SLUICE_PASS(num_replicates_key, "max_replicates")
#undef SLUICE_PASS
        if constexpr (number<intel::clock_2x_key> > 0) __sluice_attribute(value, Bytes, "doublepump");
        if constexpr (number<intel::bi_directional_ports_key> > 0)
            __sluice_idle("bi_directional_ports", "each RAM has one port that reads and one that writes");
    }
};
} // namespace sluice

namespace sycl::ext::intel::experimental {
template <class T, class Properties = oneapi::experimental::empty_properties_t> using fpga_mem = sluice::placed<T, sluice::in_ram<Properties>>;
template <class T> using fpga_datapath = sluice::placed<T, sluice::in_registers>;
} // namespace sycl::ext::intel::experimental

namespace sycl::ext::oneapi::experimental {
#define SLUICE_HERE {sluice::place(__builtin_FILE(), __builtin_LINE(), __builtin_COLUMN())}
template <class T, class Properties = empty_properties_t> class device_global {
    struct at_place {
        std::uint64_t number;
    };
    // Whether the host reads, whether it writes, and whether a property asks for that.
    static constexpr long given = Properties::template number<host_access_key>(-1);
    static constexpr std::uint64_t access = given < 0 ? 3 : given ? given | 4 : 0;
    T value;
    // The id is the last 8 bytes, whatever the value's alignment.
    sluice::state_padding<(alignof(T) > 8 ? alignof(T) - 8 : 0)> padding = {};
    __attribute__((packed)) sluice::state_key id;

public:
    using element_type = std::remove_extent_t<T>;
    using host_element = std::remove_all_extents_t<T>;
    static constexpr std::size_t host_bytes = sizeof(T);

    constexpr device_global(at_place here = SLUICE_HERE) : value{}, id{here.number | access} {}
    template <class U = T, class = std::enable_if_t<!std::is_array_v<U>>>
    constexpr device_global(const std::common_type_t<U> &initial, at_place here = SLUICE_HERE) : value(initial), id{here.number | access} {}
    template <class U = T, class = std::enable_if_t<std::is_array_v<U>>>
    constexpr device_global(std::initializer_list<host_element> initial, at_place here = SLUICE_HERE) : value{}, id{here.number | access} {
        auto next = initial.begin();
        sluice::fill_from(value, next, initial.end());
    }
    device_global(const device_global &) = delete;

    const T &get() const {
        if (!__sluice_device) sluice::only_in_kernels("a device_global's value");
        constexpr long resets = Properties::template number<init_mode_key>(-1);
        if (__sluice_device && resets >= 0) __sluice_attribute(&value, sizeof(T), resets ? "init_on_reset" : "init_on_powerup");
        return Properties::warn(), value;
    }
    T &get() { return const_cast<T &>(static_cast<const device_global *>(this)->get()); }
    operator T &() { return get(); }
    operator const T &() const { return get(); }
    T *operator->() { return &get(); }
    template <class U = T> std::enable_if_t<!std::is_array_v<U>, device_global &> operator=(const std::common_type_t<U> &next) {
        return get() = next, *this;
    }
    device_global &operator=(device_global &other) { return get() = other.get(), *this; }
    template <class Index> decltype(auto) operator[](Index index) { return get()[index]; }
    template <class Index> decltype(auto) operator[](Index index) const { return get()[index]; }

    template <bool Writes> sluice::event host_copy(const void *host, std::size_t bytes, std::size_t offset, const sluice::events &after) const {
        static_assert(access & (Writes ? 2 : 1), "the `host_access` property of this device_global does not allow this copy");
        if (offset > host_bytes || bytes > host_bytes - offset) throw exception(errc::invalid, "a copy goes past a device_global");
        return sluice::copy_state(id.number, const_cast<T *>(&value), offset, const_cast<void *>(host), bytes, Writes, after);
    }
};
#undef SLUICE_HERE
} // namespace sycl::ext::oneapi::experimental
