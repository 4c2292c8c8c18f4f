// The streams and memory-mapped hosts of HLS components.
#pragma once
#pragma GCC system_header

#include <deque>
#include <sluice/channel.hpp>

namespace ihc {
enum readwrite_t { readwrite, readonly, writeonly };
#define SLUICE_OPTION(name, Type) template <Type Value> struct name : std::integral_constant<Type, Value> { using key = name<Type{}>; };
SLUICE_OPTION(buffer, int) SLUICE_OPTION(readyLatency, int) SLUICE_OPTION(bitsPerSymbol, int) SLUICE_OPTION(usesValid, bool)
SLUICE_OPTION(usesReady, bool) SLUICE_OPTION(usesPackets, bool) SLUICE_OPTION(usesEmpty, bool)
SLUICE_OPTION(firstSymbolInHighOrderBits, bool) SLUICE_OPTION(dwidth, int) SLUICE_OPTION(awidth, int) SLUICE_OPTION(aspace, int)
SLUICE_OPTION(latency, int) SLUICE_OPTION(maxburst, int) SLUICE_OPTION(align, int) SLUICE_OPTION(waitrequest, bool)
SLUICE_OPTION(readwrite_mode, readwrite_t)
#undef SLUICE_OPTION
} // namespace ihc

namespace sluice {
// `Any` is the option with any value.
template <class Any, class... Options> constexpr int option(int absent) {
    ((absent = std::is_same_v<typename Any::key, typename Options::key> ? int(Options::value) : absent), ...);
    return absent;
}

template <class T, bool HasSidebands> struct beat {
    T data;
};
template <class T> struct beat<T, true> {
    T data;
    bool sop, eop;
    int empty;
};
template <class T, class... Options> using beat_of = beat<T, bool(option<ihc::usesPackets<0>, Options...>(false))>;

// The calls of a stream. `Self::get` and `Self::put` move one beat.
template <class Self, class T, class Beat> class stream_calls {
    template <bool Blocks, class... Sidebands> T get(bool &moved, Sidebands &...sidebands) {
        Beat it = static_cast<Self *>(this)->template get<Blocks>(moved);
        if constexpr (sizeof...(Sidebands) > 0) unpack(it, sidebands...);
        return it.data;
    }
    template <class With> static void unpack(const With &it, bool &sop, bool &eop) { sop = it.sop, eop = it.eop; }
    template <class With> static void unpack(const With &it, bool &sop, bool &eop, int &empty) { unpack(it, sop, eop), empty = it.empty; }

public:
    T read(bool = false) {
        bool moved;
        return get<true>(moved);
    }
    template <class... Empty> T read(bool &sop, bool &eop, Empty &...empty) {
        bool moved;
        return get<true>(moved, sop, eop, empty...);
    }
    template <class... Sidebands> T tryRead(bool &moved, Sidebands &...sidebands) { return get<false>(moved, sidebands...); }
    void write(const T &value) { static_cast<Self *>(this)->template put<true>({value}); }
    void write(const T &value, bool sop, bool eop, int empty = 0) { static_cast<Self *>(this)->template put<true>({value, sop, eop, empty}); }
    bool tryWrite(const T &value) { return static_cast<Self *>(this)->template put<false>({value}); }
    bool tryWrite(const T &value, bool sop, bool eop, int empty = 0) {
        return static_cast<Self *>(this)->template put<false>({value, sop, eop, empty});
    }
};
} // namespace sluice

namespace ihc {
// In a component it is a port. In a testbench it holds the values before and after a call.
template <class T, bool IsInput, class... Options>
struct basic_stream : sluice::stream_calls<basic_stream<T, IsInput, Options...>, T, sluice::beat_of<T, Options...>> {
    using beat = sluice::beat_of<T, Options...>;
    const char *channel = nullptr;
    std::deque<beat> *values = nullptr;

    basic_stream() {
        if (!__sluice_device) values = new std::deque<beat>;
    }
    basic_stream(const basic_stream &) = delete;
    ~basic_stream() {
        if (!__sluice_device) delete values;
    }
    template <bool Blocks> beat get(bool &moved) {
        if (__sluice_device) return sluice::receive<beat, Blocks>(channel, moved);
        if (Blocks && values->empty()) throw sycl::exception(sycl::errc::invalid, "the testbench reads an empty stream");
        if (!(moved = !values->empty())) return beat();
        beat first = values->front();
        return values->pop_front(), first;
    }
    template <bool Blocks> bool put(const beat &it) {
        return __sluice_device ? sluice::send<beat, Blocks>(channel, it) : (values->push_back(it), true);
    }
};
template <class T, class... Options> using stream_in = basic_stream<T, true, Options...>;
template <class T, class... Options> using stream_out = basic_stream<T, false, Options...>;

// A channel between a component and its tasks. It must be a global or a `static` variable.
template <class T, class... Options> struct stream : sluice::stream_calls<stream<T, Options...>, T, sluice::beat_of<T, Options...>> {
    using beat = sluice::beat_of<T, Options...>;
    sluice::stream_id id = {sluice::option<buffer<0>, Options...>(0)};
    template <bool Blocks> beat get(bool &moved) { return sluice::receive<beat, Blocks>(reinterpret_cast<const char *>(this), moved); }
    template <bool Blocks> bool put(const beat &it) { return sluice::send<beat, Blocks>(reinterpret_cast<const char *>(this), it); }
};

template <class T, class... Options> struct mm_host {
    T *start;
    std::size_t bytes;
    mm_host(T *start, std::size_t bytes, bool = false) : start(start), bytes(bytes) {}
    T &operator*() const { return *start; }
    T *operator->() const { return start; }
    T &operator[](std::ptrdiff_t index) const { return start[index]; }
    T *operator+(std::ptrdiff_t index) const { return start + index; }
    // A call needs a reference, so each part is kept.
    mm_host &getInterfaceAtIndex(int index) {
        static std::deque<mm_host> parts;
        return parts.emplace_back(start + index, bytes - index * sizeof(T));
    }
};
template <class T, class... Options> using mm_master = mm_host<T, Options...>;
} // namespace ihc
