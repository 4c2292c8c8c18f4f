// A function that runs beside its caller, as an autorun kernel with a channel each way.
#pragma once
#pragma GCC system_header

#include <sluice/channel.hpp>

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

constexpr std::size_t usual_task_capacity = 16;

template <auto Function, std::size_t Calls, std::size_t Results, class = decltype(Function)> class task;
template <auto Function, std::size_t Calls, std::size_t Results, class Result, class... Parameters>
class task<Function, Calls, Results, Result (*)(Parameters...)> {
    static_assert(!(std::is_reference_v<Parameters> || ...), "a task takes its arguments by value");
    using call = values<Parameters...>;
    using reply = std::conditional_t<std::is_void_v<Result>, char, Result>;
    using calls = pipe_ends<channel<calls_of<Function>, call, Calls>, call>;
    using results = pipe_ends<channel<results_of<Function>, reply, Results>, reply>;
    unsigned outstanding = 0;

    struct server {
        __attribute__((annotate("autorun", ""))) void operator()() const {
            if constexpr (std::is_void_v<Result>) calls::read().apply([](auto... each) { Function(each...); }), results::write(0);
            else results::write(calls::read().apply([](auto... each) { return Function(each...); }));
        }
    };

public:
    static void launch(Parameters... given) { (void)&entry<named_after<Function>, server>, calls::write(packed(given...)); }
    static Result collect() { return Result(results::read()); }

    task() {
        (void)&entry<named_after<Function>, server>;
        if (__sluice_device) __sluice_sole_user(&channel<calls_of<Function>, call, Calls>::id);
    }
    task(const task &) = delete;
    ~task() {
        while (outstanding) get();
    }
    void async(Parameters... given) { outstanding++, launch(given...); }
    Result get() { return outstanding--, collect(); }
};
} // namespace sluice
