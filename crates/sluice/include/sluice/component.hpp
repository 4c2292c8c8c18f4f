// The call of an HLS component, which is a launch of a kernel.
#pragma once
#pragma GCC system_header

#include <functional>
#include <sluice/ihc.hpp>
#include <utility>

namespace sluice {
template <auto Function, int Index> struct port;

// How one parameter travels. The host makes it, the kernel calls `get`, and the host then calls `finish`.
template <auto Function, int Index, class T> struct argument {
    static constexpr int bits = port_bits<T>;
    static constexpr bool is_mirrored = false;
    static mirrors::range range(const T &) { return {}; }
    T value;
    argument(const T &value, const mirrors &) : value(value) {}
    T get() const { return value; }
    static void finish(const T &) {}
};

template <class T> struct mirrored {
    static constexpr int bits = 64;
    static constexpr bool is_mirrored = true;
    T *start;
    mirrored(const volatile T *host, const mirrors &copies) : start(static_cast<T *>(copies.find(const_cast<const std::remove_cv_t<T> *>(host)))) {}
    template <class Given> static void finish(const Given &) {}
};

template <auto Function, int Index, class T> struct argument<Function, Index, T *> : mirrored<T> {
    static mirrors::range range(T *host) { return {const_cast<const std::remove_cv_t<T> *>(host), mirrors::unknown}; }
    using mirrored<T>::mirrored;
    T *get() const { return this->start; }
};

template <auto Function, int Index, class T> struct argument<Function, Index, T &> : mirrored<T> {
    static mirrors::range range(T &host) { return {&host, sizeof(T)}; }
    argument(T &host, const mirrors &copies) : mirrored<T>(&host, copies) {}
    T &get() const { return *this->start; }
};

template <class T> struct temporary {
    T value;
    operator T &() { return value; }
};

template <auto Function, int Index, class T, class... Options>
struct argument<Function, Index, ihc::mm_host<T, Options...> &> : mirrored<T> {
    using host = ihc::mm_host<T, Options...>;
    static mirrors::range range(host &it) { return {it.start, it.bytes}; }
    argument(host &it, const mirrors &copies) : mirrored<T>(it.start, copies) {}
    temporary<host> get() const {
        if (__sluice_device && sizeof...(Options) > 0)
            __sluice_idle("ihc::mm_host<T, OPTION>", "all pointers share one memory port, whose shape the board file gives");
        return {{this->start, 0}};
    }
};

template <auto Function, int Index, class T, bool IsInput, class... Options>
struct argument<Function, Index, ihc::basic_stream<T, IsInput, Options...> &> {
    static constexpr int bits = 0;
    static constexpr bool is_mirrored = false;
    using stream = ihc::basic_stream<T, IsInput, Options...>;
    using beat = typename stream::beat;
    template <class Any> static constexpr int given(int absent) { return option<Any, Options...>(absent); }
    static constexpr port_shape shape() {
        port_shape it{Index, port_bits<T>};
        it.has_valid = given<ihc::usesValid<0>>(true), it.has_ready = given<ihc::usesReady<0>>(true);
        it.ready_latency = given<ihc::readyLatency<0>>(0);
        if constexpr (given<ihc::usesPackets<0>>(false) != 0)
            it.add_sidebands<beat>(true, given<ihc::usesEmpty<0>>(false), given<ihc::bitsPerSymbol<0>>(8));
        return it;
    }
    using channel = boundary<port<Function, Index>, beat, option<ihc::buffer<0>, Options...>(0), argument>;
    struct connected : stream {
        connected() { this->channel = &argument::channel::id; }
    };
    struct holder {
        connected value;
        operator stream &() { return value; }
    };

    static mirrors::range range(stream &) { return {}; }
    argument(stream &it, const mirrors &) {
        for (; IsInput && !it.values->empty(); it.values->pop_front()) put(channel::template host<true>(), &it.values->front());
    }
    holder get() const {
        if (__sluice_device && given<ihc::firstSymbolInHighOrderBits<0>>(false))
            __sluice_idle("firstSymbolInHighOrderBits", "a port carries the bits of a value in their own order");
        return {};
    }
    static void finish(stream &it) {
        for (beat next; !IsInput && take(channel::template host<false>(), &next, false);) it.values->push_back(next);
    }
};

struct waiting_call {
    void *function, *result;
    std::function<void()> make;
};
inline std::vector<waiting_call> enqueued;

// Set for a call that need not wait for its end: where its result goes, and the list that what is left of it joins.
inline thread_local struct {
    void *result;
    std::vector<std::function<void()>> *endings;
} deferred;

template <class Parameter, class Given> auto kept(Given &&given) {
    if constexpr (std::is_reference_v<Parameter>) return std::ref(given);
    else return Parameter(given);
}

template <auto Function, class = decltype(Function)> struct invocation;
template <auto Function, class Result, class... Parameters> struct invocation<Function, Result (*)(Parameters...)> {
    using value = std::conditional_t<std::is_void_v<Result>, char, Result>;
    static constexpr port_shape shape() { return {port_shape::result, port_bits<value>}; }
    // It holds the results of the calls that are still on their way to their ends.
    using results = boundary<port<Function, port_shape::result>, value, 16, invocation>;

    static Result call(Parameters... given) { return numbered(std::make_integer_sequence<int, sizeof...(Parameters)>(), given...); }

    template <int... Index> static Result numbered(std::integer_sequence<int, Index...>, Parameters &...given) {
        mirrors copies({argument<Function, Index, Parameters>::range(given)...});
        return launch<argument<Function, Index, Parameters>...>(given..., {{given, copies}}...);
    }

    template <class... Arguments> static Result launch(Parameters &...given, as_argument<Arguments>... arguments) {
        event done = run<named_after<Function>>([arguments...]() __attribute__((annotate("argument_bits", "", Arguments::bits...))) {
            if constexpr (std::is_void_v<Result>) Function(arguments.inner.get()...);
            else send<Result, true>(&results::id, Function(arguments.inner.get()...));
        });
        auto end = [done, all = std::make_tuple(kept<Parameters>(given)...)](void *result) {
            if (!wait(done)) std::exit(1);
            std::apply([](auto &...each) { (Arguments::finish(each), ...); }, all);
            value returned;
            if (!std::is_void_v<Result>) take(results::template host<false>(), result ? result : &returned, true);
        };
        value returned{};
        auto [result, endings] = std::exchange(deferred, {});
        // The next call's copies of the host's memory must have what this one writes.
        if (endings && !(Arguments::is_mirrored || ...)) endings->push_back([=, result = result] { end(result); });
        else end(endings ? result : &returned);
        return Result(returned);
    }
};
} // namespace sluice
