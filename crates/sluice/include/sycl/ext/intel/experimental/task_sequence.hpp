// A function that runs beside its caller, as an autorun kernel with a channel each way.
#pragma once
#pragma GCC system_header

#include <sycl/ext/intel/fpga_extensions.hpp>

// The compiler refuses a second call for one channel.
void __sluice_sole_user(const void *channel) noexcept asm("sluice.keep.sole_user");

namespace sluice {
template <auto Function> struct calls_of;
template <auto Function> struct results_of;

template <class... Each> struct values {
    template <class Call> auto apply(Call call) const { return call(); }
};
template <class First, class... Rest> struct values<First, Rest...> {
    First first;
    values<Rest...> rest;
    template <class Call> auto apply(Call call) const {
        return rest.apply([&](const Rest &...others) { return call(first, others...); });
    }
};
template <class... None> values<> packed() { return {}; }
template <class First, class... Rest> values<First, Rest...> packed(const First &first, const Rest &...rest) {
    return {first, packed(rest...)};
}

template <auto Function, class = decltype(Function)> class task;
template <auto Function, class Result, class... Parameters> class task<Function, Result (*)(Parameters...)> {
    static_assert(!(std::is_reference_v<Parameters> || ...), "a task takes its arguments by value");
    static constexpr std::size_t capacity = 16;
    using call = values<Parameters...>;
    using reply = std::conditional_t<std::is_void_v<Result>, char, Result>;
    using calls = sycl::ext::intel::pipe<calls_of<Function>, call, capacity>;
    using results = sycl::ext::intel::pipe<results_of<Function>, reply, capacity>;
    unsigned outstanding = 0;

    struct server {
        __attribute__((annotate("autorun", ""))) void operator()() const {
            if constexpr (std::is_void_v<Result>) calls::read().apply([](auto... each) { Function(each...); }), results::write(0);
            else results::write(calls::read().apply([](auto... each) { return Function(each...); }));
        }
    };

public:
    task() {
        (void)&entry<named_after<Function>, server>;
        if (__sluice_device) __sluice_sole_user(&channel<calls_of<Function>, call, capacity>::id);
    }
    task(const task &) = delete;
    ~task() {
        while (outstanding) get();
    }
    void async(Parameters... given) { outstanding++, calls::write(packed(given...)); }
    Result get() { return outstanding--, Result(results::read()); }
};
} // namespace sluice

namespace sycl::ext::intel::experimental {
template <auto &Function, class Properties = oneapi::experimental::empty_properties_t>
using task_sequence = sluice::task<&Function>;
}
