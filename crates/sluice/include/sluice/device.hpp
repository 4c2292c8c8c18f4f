// SYCL's platform, device, context, event and properties. There is one device.
#pragma once
#pragma GCC system_header

#include <sluice/library.hpp>

#ifndef CL_DEVICE_NOT_FOUND
#define CL_DEVICE_NOT_FOUND -1
#endif

namespace sluice {
template <class T, unsigned Query> struct number_info {
    using return_type = T;
    static T get() { return T(device_number(Query)); }
};
struct true_info {
    static bool get() { return true; }
};
struct sluice_info {
    static std::string get() { return "Sluice"; }
};
// A property that changes nothing here.
struct hint {
    template <class... Values> constexpr hint(Values...) {}
};
} // namespace sluice

namespace sycl {
enum class aspect { cpu, gpu, accelerator, fp16, fp64, atomic64, queue_profiling, usm_device_allocations,
                    usm_host_allocations, usm_shared_allocations, usm_system_allocations };

namespace info {
namespace device {
struct name {
    static std::string get() { return sluice::device_name(); }
};
using vendor = sluice::sluice_info;
using usm_device_allocations = sluice::true_info;
using usm_host_allocations = sluice::true_info;
using usm_shared_allocations = sluice::true_info;
// The numbers are OpenCL's.
using max_compute_units = sluice::number_info<std::uint32_t, 0x1002>;
using max_work_group_size = sluice::number_info<std::size_t, 0x1004>;
using max_clock_frequency = sluice::number_info<std::uint32_t, 0x100C>;
using max_mem_alloc_size = sluice::number_info<std::uint64_t, 0x1010>;
using global_mem_size = sluice::number_info<std::uint64_t, 0x101F>;
using local_mem_size = sluice::number_info<std::uint64_t, 0x1023>;
} // namespace device
namespace platform {
using name = sluice::sluice_info;
using vendor = sluice::sluice_info;
} // namespace platform
namespace event_profiling {
using command_submit = std::integral_constant<unsigned, 0>;
using command_start = std::integral_constant<unsigned, 1>;
using command_end = std::integral_constant<unsigned, 2>;
} // namespace event_profiling
} // namespace info

namespace property {
namespace queue {
struct enable_profiling : sluice::hint {};
struct in_order : sluice::hint {};
} // namespace queue
namespace buffer {
struct mem_channel : sluice::hint {
    unsigned bank;
    mem_channel(unsigned bank) : bank(bank) {}
};
struct use_host_ptr : sluice::hint {};
} // namespace buffer
struct no_init : sluice::hint {};
} // namespace property
inline constexpr property::no_init no_init{};

struct property_list {
    bool is_in_order = false;
    unsigned bank = 0;
    template <class... P, class = std::enable_if_t<(std::is_base_of_v<sluice::hint, P> && ...)>>
    property_list(P... each) : is_in_order((std::is_same_v<P, property::queue::in_order> || ...)), bank((bank_of(each) | ... | 0)) {}

private:
    static unsigned bank_of(const sluice::hint &) { return 0; }
    static unsigned bank_of(const property::buffer::mem_channel &channel) { return channel.bank; }
};

using exception_list = std::vector<std::exception_ptr>;

struct platform {
    template <class Info> auto get_info() const { return Info::get(); }
};

struct device {
    device() = default;
    template <class Selector, class = std::enable_if_t<std::is_invocable_r_v<int, Selector, const device &>>>
    explicit device(const Selector &selector) {
        if (selector(*this) < 0) throw exception(errc::runtime, "the selector accepts no device");
    }
    template <class Info> auto get_info() const { return Info::get(); }
    platform get_platform() const { return {}; }
    bool has(aspect it) const {
        return it != aspect::cpu && it != aspect::gpu && it != aspect::usm_system_allocations;
    }
    bool is_accelerator() const { return true; }
    bool is_cpu() const { return false; }
    bool is_gpu() const { return false; }
};

struct context {
    context() = default;
    explicit context(const device &) {}
    platform get_platform() const { return {}; }
};

struct default_selector {
    int operator()(const device &) const { return 1; }
};
inline constexpr default_selector default_selector_v, accelerator_selector_v;

struct event {
    sluice::event command;
    void wait() const { sluice::wait(command); }
    void wait_and_throw() const {
        if (!sluice::wait(command)) throw exception(errc::kernel, "a kernel failed");
    }
    static void wait(const std::vector<event> &all) {
        for (const event &one : all) one.wait();
    }
    template <class Info> std::uint64_t get_profiling_info() const { return sluice::nanoseconds(command, Info::value); }
};
} // namespace sycl
