// The vendor's extensions to SYCL for FPGAs.
#pragma once
#pragma GCC system_header

#include <sluice/channel.hpp>
#include <sycl/sycl.hpp>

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

template <class Name, class T, std::size_t Capacity = 0> class pipe {
    static constexpr char *id = &sluice::channel<Name, T, Capacity>::id;

public:
    using value_type = T;
    static constexpr std::size_t min_capacity = Capacity;
    template <class... Properties> static T read(Properties...) {
        bool moved;
        return sluice::receive<T, true>(id, moved);
    }
    template <class... Properties> static T read(bool &moved, Properties...) { return sluice::receive<T, false>(id, moved); }
    template <class... Properties> static void write(const T &value, Properties...) { sluice::send<T, true>(id, value); }
    template <class... Properties> static void write(const T &value, bool &moved, Properties...) {
        moved = sluice::send<T, false>(id, value);
    }
};

// Sluice places registers, and chooses DSP blocks and load-store units, itself.
template <int> inline constexpr sluice::hint buffer_location;
template <class T> T fpga_reg(T value) { return value; }
enum class Preference { DSP, Softlogic, Compiler_default };
enum class Propagate { On, Off };
template <Preference = Preference::DSP, Propagate = Propagate::On, class Body> void math_dsp_control(Body body) { body(); }
template <int = 1, class Body> void fpga_loop_fuse(Body body) { body(); }
template <int = 1, class Body> void fpga_loop_fuse_independent(Body body) { body(); }
template <bool> struct burst_coalesce;
template <int> struct cache;
template <bool> struct prefetch;
template <bool> struct statically_coalesce;
template <class... Controls> struct lsu {
    template <class Pointer, class... Properties> static auto load(Pointer from, Properties...) { return *from; }
    template <class Pointer, class T, class... Properties> static void store(Pointer to, T value, Properties...) { *to = value; }
};

namespace experimental {
using intel::burst_coalesce, intel::cache, intel::lsu, intel::prefetch, intel::statically_coalesce;

template <class Name, class T, int Capacity = 0, class Properties = oneapi::experimental::empty_properties_t>
class pipe : public intel::pipe<Name, T, sluice::host_depth(Capacity)> {
    using in_kernels = intel::pipe<Name, T, sluice::host_depth(Capacity)>;
    template <bool IsWritten> using host = sluice::host_side<Name, T, sluice::host_depth(Capacity), IsWritten>;

public:
    using in_kernels::read, in_kernels::write;
    static T read(queue &, memory_order = {}) {
        T value;
        sluice::take(host<false>::end(), &value, true);
        return value;
    }
    static T read(queue &, bool &moved, memory_order = {}) {
        T value{};
        moved = sluice::take(host<false>::end(), &value, false);
        return value;
    }
    static void write(queue &, const T &value, memory_order = {}) { sluice::put(host<true>::end(), &value); }
    static void write(queue &to, const T &value, bool &moved, memory_order = {}) { write(to, value), moved = true; }
};

template <class T, bool UsesPackets = false, bool UsesEmpty = false> struct StreamingBeat {
    T data;
    bool sop, eop;
    int empty;
    StreamingBeat() = default;
    StreamingBeat(T data, bool sop = false, bool eop = false, int empty = 0) : data(data), sop(sop), eop(eop), empty(empty) {}
};

template <class T> struct fpga_datapath {
    [[intel::fpga_register]] T value;
    T &get() { return value; }
    operator T &() { return value; }
    template <class Index> auto &operator[](Index index) { return value[index]; }
};
} // namespace experimental
} // namespace sycl::ext::intel

namespace sycl {
using ext::intel::device_ptr, ext::intel::host_ptr, ext::intel::pipe;
namespace ext {
namespace altera = intel;
}
namespace INTEL = ext::intel;
} // namespace sycl
