// Properties that are known when compiling. Each has its effect where it is used, or else a warning here.
#pragma once
#pragma GCC system_header

#include <sluice/library.hpp>

namespace sluice {
template <class Key, auto... Values> struct property {
    using key = Key;
    // `bare` stands for a property with no value.
    static constexpr long value(long bare) {
        constexpr long all[] = {long(Values)..., 0};
        return sizeof...(Values) ? all[0] : bare;
    }
};
struct effective {
    static void warn() {}
};
} // namespace sluice

#define SLUICE_KEY(name) struct name##_key : sluice::effective {};
#define SLUICE_IDLE_KEY(name, reason)                                                                                  \
    struct name##_key {                                                                                                \
        static void warn() {                                                                                           \
            if (__sluice_device) __sluice_idle(#name, reason);                                                         \
        }                                                                                                              \
    };
#define SLUICE_NAMED(name, key, ...) inline constexpr sluice::property<key##_key __VA_OPT__(, ) __VA_ARGS__> name;
#define SLUICE_TEMPLATE(name) template <auto... Values> inline constexpr sluice::property<name##_key, Values...> name;
#define SLUICE_FLAG(name) SLUICE_KEY(name) SLUICE_NAMED(name, name)
#define SLUICE_VALUE(name) SLUICE_KEY(name) SLUICE_TEMPLATE(name)
#define SLUICE_IDLE(name, reason) SLUICE_IDLE_KEY(name, reason) SLUICE_TEMPLATE(name)

namespace sycl::ext::oneapi::experimental {
template <class... Each> struct properties {
    using is_property_list = void;
    constexpr properties() = default;
    template <class = void> constexpr properties(Each...) {}
    template <class Key> static constexpr bool has = (std::is_same_v<Key, typename Each::key> || ...);
    template <class Key> static constexpr bool has_property() { return has<Key>; }
    template <class Key> static constexpr long number(long absent, long bare = 1) {
        ((absent = std::is_same_v<Key, typename Each::key> ? Each::value(bare) : absent), ...);
        return absent;
    }
    static void warn() { (Each::key::warn(), ...); }
};
template <class... Each> properties(Each...) -> properties<Each...>;
using empty_properties_t = properties<>;
struct properties_tag {};

// A program is one image, so every `device_global` has its scope.
SLUICE_FLAG(device_image_scope)
enum class host_access_enum { none, read, write, read_write };
SLUICE_VALUE(host_access)
SLUICE_NAMED(host_access_none, host_access, host_access_enum::none)
SLUICE_NAMED(host_access_read, host_access, host_access_enum::read)
SLUICE_NAMED(host_access_write, host_access, host_access_enum::write)
SLUICE_NAMED(host_access_read_write, host_access, host_access_enum::read_write)
enum class init_mode_enum { reprogram, reset };
SLUICE_VALUE(init_mode)
SLUICE_NAMED(init_mode_reprogram, init_mode, init_mode_enum::reprogram)
SLUICE_NAMED(init_mode_reset, init_mode, init_mode_enum::reset)
SLUICE_IDLE(implement_in_csr, "the host reaches a `device_global` through pipes or global memory")
SLUICE_NAMED(implement_in_csr_on, implement_in_csr, true) SLUICE_NAMED(implement_in_csr_off, implement_in_csr, false)
SLUICE_FLAG(unaliased) SLUICE_NAMED(restrict, unaliased)
SLUICE_IDLE(alignment, "memory units align their accesses as they run")
} // namespace sycl::ext::oneapi::experimental

namespace sycl::ext::intel::experimental {
// Of a kernel.
enum class streaming_interface_options_enum { remove_downstream_stall, accept_downstream_stall };
SLUICE_VALUE(streaming_interface) SLUICE_VALUE(register_map_interface) SLUICE_VALUE(pipelined)
SLUICE_NAMED(streaming_interface_accept_downstream_stall, streaming_interface, true)
SLUICE_NAMED(streaming_interface_remove_downstream_stall, streaming_interface, false)
SLUICE_VALUE(invocation_capacity) SLUICE_VALUE(response_capacity)

// Of an argument.
#define SLUICE_PORT "all pointers share one memory port, whose shape the board file gives"
SLUICE_FLAG(conduit) SLUICE_FLAG(register_map) SLUICE_FLAG(stable)
SLUICE_IDLE(buffer_location, SLUICE_PORT) SLUICE_IDLE(awidth, SLUICE_PORT) SLUICE_IDLE(dwidth, SLUICE_PORT)
SLUICE_IDLE(latency, SLUICE_PORT) SLUICE_IDLE(maxburst, SLUICE_PORT) SLUICE_IDLE(wait_request, SLUICE_PORT)
SLUICE_NAMED(wait_request_requested, wait_request, true) SLUICE_NAMED(wait_request_not_requested, wait_request, false)
enum class read_write_mode_enum { read, write, read_write };
SLUICE_IDLE(read_write_mode, SLUICE_PORT)
SLUICE_NAMED(read_write_mode_read, read_write_mode, read_write_mode_enum::read)
SLUICE_NAMED(read_write_mode_write, read_write_mode, read_write_mode_enum::write)
SLUICE_NAMED(read_write_mode_readwrite, read_write_mode, read_write_mode_enum::read_write)
#undef SLUICE_PORT

// Of a pipe.
enum class protocol_name { avalon_streaming, avalon_streaming_uses_ready, avalon_mm, avalon_mm_uses_ready };
SLUICE_VALUE(ready_latency) SLUICE_VALUE(bits_per_symbol) SLUICE_VALUE(uses_valid) SLUICE_VALUE(protocol)
SLUICE_NAMED(uses_valid_on, uses_valid, true) SLUICE_NAMED(uses_valid_off, uses_valid, false)
SLUICE_NAMED(protocol_avalon_streaming, protocol, protocol_name::avalon_streaming)
SLUICE_NAMED(protocol_avalon_streaming_uses_ready, protocol, protocol_name::avalon_streaming_uses_ready)
SLUICE_NAMED(protocol_avalon_mm, protocol, protocol_name::avalon_mm)
SLUICE_NAMED(protocol_avalon_mm_uses_ready, protocol, protocol_name::avalon_mm_uses_ready)
SLUICE_IDLE(first_symbol_in_high_order_bits, "a port carries the bits of a value in their own order")

// Of a call or an access.
enum class latency_control_type { none, exact, max, min };
SLUICE_IDLE(latency_anchor_id, "queues join the parts of a pipeline, so the cycles between two calls can vary")
SLUICE_IDLE(latency_constraint, "queues join the parts of a pipeline, so the cycles between two calls can vary")

// Of an `fpga_mem`.
enum class resource_enum { mlab, block_ram };
enum class ram_stitching_enum { min_ram, max_fmax };
SLUICE_VALUE(resource) SLUICE_VALUE(num_banks) SLUICE_VALUE(stride_size) SLUICE_VALUE(word_size) SLUICE_VALUE(ram_stitching)
SLUICE_VALUE(bi_directional_ports) SLUICE_VALUE(clock_2x) SLUICE_VALUE(max_private_copies) SLUICE_VALUE(num_replicates)
SLUICE_NAMED(resource_mlab, resource, resource_enum::mlab) SLUICE_NAMED(resource_block_ram, resource, resource_enum::block_ram)
SLUICE_NAMED(ram_stitching_min_ram, ram_stitching, ram_stitching_enum::min_ram)
SLUICE_NAMED(ram_stitching_max_fmax, ram_stitching, ram_stitching_enum::max_fmax)
SLUICE_NAMED(bi_directional_ports_true, bi_directional_ports, true) SLUICE_NAMED(bi_directional_ports_false, bi_directional_ports, false)
SLUICE_NAMED(clock_2x_true, clock_2x, true) SLUICE_NAMED(clock_2x_false, clock_2x, false)
} // namespace sycl::ext::intel::experimental
#undef SLUICE_KEY
#undef SLUICE_IDLE_KEY
#undef SLUICE_NAMED
#undef SLUICE_TEMPLATE
#undef SLUICE_FLAG
#undef SLUICE_VALUE
#undef SLUICE_IDLE

namespace sluice {
namespace oneapi = sycl::ext::oneapi::experimental;
namespace intel = sycl::ext::intel::experimental;

template <class Properties> struct kernel_properties {
    static void state() {
        constexpr long stalls = Properties::template number<intel::streaming_interface_key>(-1);
        // With no value, `pipelined` asks for the least II that can be had.
        constexpr long interval = Properties::template number<intel::pipelined_key>(0, -1);
        if (__sluice_device && stalls >= 0) __sluice_property("streaming_interface", stalls);
        if (__sluice_device && Properties::template has<intel::pipelined_key>) __sluice_property("pipelined", interval);
        Properties::warn();
    }
};

// Those that a functor gives by `get(properties_tag)`.
template <class Closure, class = void> struct properties_of : no_properties {};
template <class Closure>
struct properties_of<Closure, std::void_t<typename decltype(std::declval<Closure &>().get(oneapi::properties_tag()))::is_property_list>>
    : kernel_properties<decltype(std::declval<Closure &>().get(oneapi::properties_tag()))> {};
} // namespace sluice
