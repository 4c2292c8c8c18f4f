// Components and their testbenches, as the vendor's HLS compiler took them. Each call of a component is a launch.
#pragma once
#pragma GCC system_header

#include <cstdio>
#include <cstdlib>
#include <sluice/component.hpp>
#include <sluice/task.hpp>

#define component __sluice_component
#define hls_register [[intel::fpga_register]]
#define hls_memory [[intel::fpga_memory]]
#define hls_memory_impl(kind) [[intel::fpga_memory(kind)]]
#define hls_numbanks(count) [[intel::numbanks(count)]]
#define hls_bankwidth(bytes) [[intel::bankwidth(bytes)]]
#define hls_bankbits(...) [[intel::bank_bits(__VA_ARGS__)]]
#define hls_singlepump [[intel::singlepump]]
#define hls_doublepump [[intel::doublepump]]
#define hls_merge(key, direction) [[intel::merge(key, direction)]]
#define hls_max_replicates(count) [[intel::max_replicates(count)]]
#define hls_private_copies(count) [[intel::private_copies(count)]]
#define hls_force_pow2_depth(flag) [[intel::force_pow2_depth(flag)]]
#define hls_simple_dual_port_memory [[intel::simple_dual_port]]
#define hls_fpga_reg(...) ::sluice::unregistered(__VA_ARGS__)
#define hls_init_on_reset __attribute__((annotate("init_on_reset", "")))
#define hls_init_on_powerup __attribute__((annotate("init_on_powerup", "")))

#define hls_avalon_streaming_component
#define hls_avalon_agent_component [[intel::agent_component]]
#define hls_avalon_slave_component hls_avalon_agent_component
#define hls_always_run_component [[intel::always_run_component]]
#define hls_stall_free_return [[intel::stall_free_return]]
#define hls_component_ii(cycles) [[intel::pipelined(cycles)]]
#define hls_disable_component_pipelining [[intel::pipelined(0)]]
#define hls_max_concurrency(count) [[intel::max_concurrency(count)]]
#define hls_scheduler_target_fmax_mhz(clock) [[intel::scheduler_target_fmax_mhz(clock)]]
#define hls_use_stall_enable_clusters [[intel::use_stall_enable_clusters]]

#define hls_conduit_argument
#define hls_stable_argument [[intel::stable_argument]]
#define hls_avalon_agent_register_argument [[intel::agent_register_argument]]
#define hls_avalon_slave_register_argument hls_avalon_agent_register_argument
#define hls_avalon_agent_memory_argument(bytes) [[intel::agent_memory_argument]]
#define hls_avalon_slave_memory_argument(bytes) hls_avalon_agent_memory_argument(bytes)
#define hls_readonly [[intel::argument_access]]
#define hls_writeonly [[intel::argument_access]]

namespace sluice {
template <class T> T unregistered(T value) {
    if (__sluice_device) __sluice_idle("hls_fpga_reg", "the scheduler places registers for the clock");
    return value;
}
} // namespace sluice

namespace ihc {
template <auto &Function, class... Given> void launch(Given... given) {
    sluice::task<&Function, sluice::usual_task_capacity, sluice::usual_task_capacity>::launch(given...);
}
template <auto &Function> auto collect() {
    return sluice::task<&Function, sluice::usual_task_capacity, sluice::usual_task_capacity>::collect();
}
template <class Name, class T, std::size_t Capacity = 0> using pipe = sluice::pipe_ends<sluice::channel<Name, T, Capacity>, T>;
} // namespace ihc

template <class Result, class... Parameters, class... Given>
void ihc_hls_enqueue(Result *result, Result (*function)(Parameters...), Given &&...given) {
    auto call = [function, all = std::make_tuple(sluice::kept<Parameters>(given)...)] { return std::apply(function, all); };
    sluice::enqueued.push_back({(void *)function, result, [=] {
        // A function that is no component leaves this set, and gives its result at once.
        if constexpr (std::is_void_v<Result>) call();
        else if (Result value = call(); result && sluice::deferred.endings) *result = value;
        sluice::deferred = {};
    }});
}

template <class Result, class... Parameters, class... Given>
void ihc_hls_enqueue_noret(Result (*function)(Parameters...), Given &&...given) {
    ihc_hls_enqueue(static_cast<Result *>(nullptr), function, given...);
}

// Makes all the calls before it waits for any, so they overlap.
template <class Function> void ihc_hls_component_run_all(Function *function) {
    std::vector<std::function<void()>> endings;
    for (auto &call : std::exchange(sluice::enqueued, {})) {
        if (call.function != (void *)function) sluice::enqueued.push_back(call);
        else sluice::deferred = {call.result, &endings}, call.make();
    }
    for (auto &end : endings) end();
}

inline int ihc_hls_sim_reset() { return sluice::reset(); }

inline void ihc_fence() {
    if (__sluice_device) __sluice_fence(7);
}
