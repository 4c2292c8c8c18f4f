// The vendor's extensions to SYCL for FPGAs.
#pragma once
#pragma GCC system_header

#include <sluice/channel.hpp>
#include <sycl/sycl.hpp>

namespace sluice {
template <class Id> struct board_port {
    static constexpr port_shape shape() {
        port_shape it;
        return it.board_port = Id::id, it;
    }
};
} // namespace sluice

namespace sycl::ext::intel {
// `sluice exec --on` overrides these.
struct fpga_emulator_selector {
    int operator()(const device &) const { return sluice::prefer_engine("emu"), 1; }
};
struct fpga_selector {
    int operator()(const device &) const { return sluice::prefer_engine("sim"), 1; }
};
using fpga_simulator_selector = fpga_selector;
inline constexpr fpga_emulator_selector fpga_emulator_selector_v;
inline constexpr fpga_selector fpga_selector_v, fpga_simulator_selector_v;

template <class T> struct device_ptr : global_ptr<T> { using device_ptr::multi_ptr::multi_ptr; };
template <class T> struct host_ptr : global_ptr<T> { using host_ptr::multi_ptr::multi_ptr; };
template <class T> device_ptr(T *) -> device_ptr<T>;
template <class T> host_ptr(T *) -> host_ptr<T>;

template <class Name, class T, std::size_t Capacity = 0> struct pipe : sluice::pipe_ends<sluice::channel<Name, T, Capacity>, T> {
    static constexpr std::size_t min_capacity = Capacity;
};
template <class Id, class T, std::size_t Capacity = 0>
struct kernel_readable_io_pipe : sluice::pipe_reader<sluice::boundary<Id, T, Capacity, sluice::board_port<Id>>, T> {
    static constexpr std::size_t min_capacity = Capacity;
};
template <class Id, class T, std::size_t Capacity = 0>
struct kernel_writeable_io_pipe : sluice::pipe_writer<sluice::boundary<Id, T, Capacity, sluice::board_port<Id>>, T> {
    using value_type = T;
    static constexpr std::size_t min_capacity = Capacity;
};

#define SLUICE_IDLE(name, reason) (__sluice_device ? __sluice_idle(name, reason) : void())
template <int> inline constexpr sluice::hint buffer_location;
template <class T> T fpga_reg(T value) { return SLUICE_IDLE("fpga_reg", "the scheduler places registers for the clock"), value; }
enum class Preference { DSP, Softlogic, Compiler_default };
enum class Propagate { On, Off };
template <Preference = Preference::DSP, Propagate = Propagate::On, class Body> void math_dsp_control(Body body) {
    SLUICE_IDLE("math_dsp_control", "each operator's width decides whether it takes a DSP block"), body();
}
template <int = 1, class Body> void fpga_loop_fuse(Body body) { SLUICE_IDLE("fpga_loop_fuse", "Sluice does not fuse loops"), body(); }
template <int = 1, class Body> void fpga_loop_fuse_independent(Body body) { fpga_loop_fuse(body); }
template <bool> struct burst_coalesce;
template <int> struct cache;
template <bool> struct prefetch;
template <bool> struct statically_coalesce;
template <class... Controls> class lsu {
    template <class... Properties> static void warn() {
        SLUICE_IDLE("lsu", "the pattern of an access chooses its unit, which the report names"), (Properties::warn(), ...);
    }

public:
    template <class Pointer, class... Properties> static auto load(Pointer from, Properties...) { return warn<Properties...>(), *from; }
    template <class Pointer, class T, class... Properties> static void store(Pointer to, T value, Properties...) {
        warn<Properties...>(), *to = value;
    }
};

namespace experimental {
using intel::burst_coalesce, intel::cache, intel::lsu, intel::prefetch, intel::statically_coalesce;

namespace property::usm {
struct buffer_location : sluice::hint { using hint::hint; };
} // namespace property::usm

template <class T, bool UsesPackets = false, bool UsesEmpty = false> struct StreamingBeat {
    T data;
    bool sop, eop;
    int empty;
    StreamingBeat() = default;
    StreamingBeat(T data, bool sop = false, bool eop = false, int empty = 0) : data(data), sop(sop), eop(eop), empty(empty) {}
};

template <class Name, class T, int Capacity = 0, class Properties = oneapi::experimental::empty_properties_t> class pipe {
    template <class Key> static constexpr long number(long absent) { return Properties::template number<Key>(absent); }
    static constexpr auto protocol = protocol_name(number<protocol_key>(long(protocol_name::avalon_streaming_uses_ready)));

    struct port {
        static constexpr void carry(sluice::port_shape &it, const void *) { it.bits = sluice::port_bits<T>; }
        template <class Data, bool Packets, bool Empty> static constexpr void carry(sluice::port_shape &it, StreamingBeat<Data, Packets, Empty> *) {
            it.bits = sluice::port_bits<Data>, it.is_asked = true;
            it.add_sidebands<T>(Packets, Empty, number<bits_per_symbol_key>(8));
        }
        static constexpr sluice::port_shape shape() {
            sluice::port_shape it;
            it.is_asked = !std::is_same_v<std::decay_t<Properties>, oneapi::experimental::empty_properties_t>;
            it.has_valid = number<uses_valid_key>(true), it.ready_latency = number<ready_latency_key>(0);
            it.has_ready = protocol != protocol_name::avalon_streaming && protocol != protocol_name::avalon_mm;
            return carry(it, static_cast<T *>(nullptr)), it;
        }
    };
    // Room for a few words lets a kernel end before the host has read them.
    using channel = sluice::boundary<Name, T, (Capacity < 16 ? 16 : Capacity), port>;
    using in_kernels = sluice::pipe_ends<channel, T>;
    static void warn() {
        if constexpr (protocol >= protocol_name::avalon_mm) SLUICE_IDLE("protocol_avalon_mm", "a pipe's port is always a stream");
        Properties::warn();
    }
    template <class... Each> using if_properties = std::void_t<typename Each::is_property_list...>;

public:
    using value_type = T;
    static constexpr std::size_t min_capacity = Capacity;
    template <class... Each, class = if_properties<Each...>> static T read(Each... each) { return warn(), in_kernels::read(each...); }
    template <class... Each, class = if_properties<Each...>> static T read(bool &moved, Each... each) {
        return warn(), in_kernels::read(moved, each...);
    }
    template <class... Each, class = if_properties<Each...>> static void write(const T &value, Each... each) {
        warn(), in_kernels::write(value, each...);
    }
    template <class... Each, class = if_properties<Each...>> static void write(const T &value, bool &moved, Each... each) {
        warn(), in_kernels::write(value, moved, each...);
    }

    static T read(queue &, memory_order = {}) {
        T value;
        sluice::take(channel::template host<false>(), &value, true);
        return value;
    }
    static T read(queue &, bool &moved, memory_order = {}) {
        T value{};
        moved = sluice::take(channel::template host<false>(), &value, false);
        return value;
    }
    static void write(queue &, const T &value, memory_order = {}) { sluice::put(channel::template host<true>(), &value); }
    static void write(queue &to, const T &value, bool &moved, memory_order = {}) { write(to, value), moved = true; }
};
#undef SLUICE_IDLE
} // namespace experimental
} // namespace sycl::ext::intel

namespace sycl {
using ext::intel::device_ptr, ext::intel::host_ptr, ext::intel::pipe;
namespace ext {
namespace altera = intel;
}
namespace INTEL = ext::intel;
} // namespace sycl
