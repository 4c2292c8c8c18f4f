// Components and their testbenches, as the vendor's HLS compiler took them. Each call of a component is a launch.
#pragma once
#pragma GCC system_header

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <sluice/channel.hpp>
#include <utility>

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
#define hls_fpga_reg(...) (__VA_ARGS__)
// State takes its initial value at the first call after a reset, and every component has the same kind of ports.
#define hls_init_on_reset
#define hls_init_on_powerup
#define hls_avalon_streaming_component
#define hls_avalon_agent_component
#define hls_avalon_slave_component
#define hls_stall_free_return
#define hls_conduit_argument
#define hls_stable_argument
#define hls_avalon_agent_register_argument
#define hls_avalon_slave_register_argument

namespace ihc {
template <int> struct buffer;
template <int> struct readyLatency;
template <int> struct bitsPerSymbol;
template <bool> struct usesValid;
template <bool> struct usesReady;
template <int> struct dwidth;
template <int> struct awidth;
template <int> struct aspace;
template <int> struct latency;
template <int> struct maxburst;
template <int> struct align;
template <bool> struct waitrequest;

// In a component it is a channel. In a testbench it holds the values before and after a call.
template <class T, bool IsInput> class basic_stream {
public:
    const char *channel = nullptr;
    std::deque<T> *values = nullptr;

    basic_stream() {
        if (!__sluice_device) values = new std::deque<T>;
    }
    basic_stream(const basic_stream &) = delete;
    ~basic_stream() {
        if (!__sluice_device) delete values;
    }
    T tryRead(bool &moved) {
        if (__sluice_device) return sluice::receive<T, false>(channel, moved);
        if (!(moved = !values->empty())) return T();
        T first = values->front();
        return values->pop_front(), first;
    }
    T read() {
        bool moved;
        if (__sluice_device) return sluice::receive<T, true>(channel, moved);
        if (values->empty()) throw sycl::exception(sycl::errc::invalid, "the testbench reads an empty stream");
        return tryRead(moved);
    }
    void write(const T &value) {
        if (__sluice_device) sluice::send<T, true>(channel, value);
        else values->push_back(value);
    }
    bool tryWrite(const T &value) { return __sluice_device ? sluice::send<T, false>(channel, value) : (write(value), true); }
};
template <class T, class... Options> using stream_in = basic_stream<T, true>;
template <class T, class... Options> using stream_out = basic_stream<T, false>;

template <class T> struct basic_host {
    T *start;
    std::size_t bytes;
    basic_host(T *start, std::size_t bytes) : start(start), bytes(bytes) {}
    T &operator*() const { return *start; }
    T *operator->() const { return start; }
    T &operator[](std::ptrdiff_t index) const { return start[index]; }
};
template <class T, class... Options> using mm_host = basic_host<T>;
template <class T, class... Options> using mm_master = basic_host<T>;
} // namespace ihc

namespace sluice {
// How one parameter travels. The host makes it, the kernel calls `get`, and the host then calls `finish`.
template <class Port, class T> struct argument {
    static_assert(!std::is_pointer_v<T>, "a component's pointer has no size; make the parameter an `ihc::mm_host<T> &`");
    T value;
    argument(const T &value) : value(value) {}
    T get() const { return value; }
    void finish(const T &) const {}
};

struct mirror {
    buffer_base base;
    mirror(const void *from, std::size_t bytes) : base{allocate(bytes ? bytes : 1)} {
        if (!base.start) throw sycl::exception(sycl::errc::memory_allocation, "device memory has no room for an argument");
        if (from) __builtin_memcpy(base.start, from, bytes);
    }
    template <class T> void copy_back(T *to, std::size_t bytes) const {
        if constexpr (!std::is_const_v<T>) __builtin_memcpy((void *)to, base.start, bytes);
        release(base.start);
    }
};

template <class Port, class T> struct argument<Port, T &> : mirror {
    argument(T &value) : mirror(&value, sizeof(T)) {}
    T &get() const { return *static_cast<T *>(base.start); }
    void finish(T &value) const { copy_back(&value, sizeof(T)); }
};

template <class T> struct temporary {
    T value;
    operator T &() { return value; }
};

template <class Port, class T> struct argument<Port, ihc::basic_host<T> &> : mirror {
    argument(ihc::basic_host<T> &host) : mirror(host.start, host.bytes) {}
    auto get() const { return temporary<ihc::basic_host<T>>{{static_cast<T *>(base.start), 0}}; }
    void finish(ihc::basic_host<T> &host) const { copy_back(host.start, host.bytes); }
};

template <class Port, class T, bool IsInput> struct argument<Port, ihc::basic_stream<T, IsInput> &> {
    using stream = ihc::basic_stream<T, IsInput>;
    using host = host_side<Port, T, host_depth(0), IsInput>;
    struct connected : stream {
        connected() { this->channel = &sluice::channel<Port, T, host_depth(0)>::id; }
    };
    struct holder {
        connected value;
        operator stream &() { return value; }
    };
    argument(stream &given) {
        for (; IsInput && !given.values->empty(); given.values->pop_front()) put(host::end(), &given.values->front());
        if (IsInput) serve_pipes();
    }
    holder get() const { return {}; }
    void finish(stream &given) const {
        for (T value; !IsInput && take(host::end(), &value, false);) given.values->push_back(value);
    }
};

template <auto Function, std::size_t Index> struct port;

template <auto Function, class = decltype(Function)> struct invocation;
template <auto Function, class Result, class... Parameters> struct invocation<Function, Result (*)(Parameters...)> {
    static Result call(Parameters... given) { return numbered(std::index_sequence_for<Parameters...>(), given...); }

    template <std::size_t... Index> static Result numbered(std::index_sequence<Index...>, Parameters &...given) {
        return launch<argument<port<Function, Index>, Parameters>...>(given..., argument<port<Function, Index>, Parameters>(given)...);
    }

    template <class... Arguments> static Result launch(Parameters &...given, Arguments... arguments) {
        std::conditional_t<std::is_void_v<Result>, char, Result> value{};
        mirror returned(nullptr, sizeof value);
        event done;
        if constexpr (std::is_void_v<Result>) done = run<named_after<Function>>([arguments...] { Function(arguments.get()...); });
        else
            done = run<named_after<Function>>([returndata = returned.base, arguments...] {
                *static_cast<Result *>(returndata.start) = Function(arguments.get()...);
            });
        if (!wait(done)) std::exit(1);
        (arguments.finish(given), ...);
        returned.copy_back(&value, sizeof value);
        return Result(value);
    }
};

template <class Function> std::vector<std::pair<Function *, std::function<void()>>> enqueued;

template <class Parameter, class Given> auto kept(Given &&given) {
    if constexpr (std::is_reference_v<Parameter>) return std::ref(given);
    else return Parameter(given);
}
} // namespace sluice

template <class Result, class... Parameters, class... Given>
void ihc_hls_enqueue(Result *result, Result (*function)(Parameters...), Given &&...given) {
    auto call = std::bind(function, sluice::kept<Parameters>(given)...);
    sluice::enqueued<Result(Parameters...)>.emplace_back(function, [=]() mutable { *result = call(); });
}

template <class Result, class... Parameters, class... Given>
void ihc_hls_enqueue_noret(Result (*function)(Parameters...), Given &&...given) {
    sluice::enqueued<Result(Parameters...)>.emplace_back(function, std::bind(function, sluice::kept<Parameters>(given)...));
}

template <class Function> void ihc_hls_component_run_all(Function *function) {
    for (auto &call : std::exchange(sluice::enqueued<Function>, {})) {
        if (call.first == function) call.second();
        else sluice::enqueued<Function>.push_back(call);
    }
}

inline void ihc_fence() {
    if (__sluice_device) __sluice_fence(7);
}
