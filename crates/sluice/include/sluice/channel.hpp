// Channels between kernels, and between a kernel and the host.
#pragma once
#pragma GCC system_header

#include <sluice/library.hpp>

namespace sluice {
template <class Name, class T, std::size_t Depth> struct channel {
    __attribute__((annotate("channel", spelled<Name>()), annotate("depth", Depth))) static inline char id;
};

template <class T, bool Blocks> T receive(const char *channel, bool &moved) {
    static_assert(std::is_trivially_copyable_v<T>, "a pipe carries only what can be copied byte by byte");
    if (!__sluice_device) only_in_kernels("this end of a pipe");
    else {
        T value;
        moved = __sluice_receive(channel, Blocks, &value);
        return T(value);
    }
}

template <class T, bool Blocks> bool send(const char *channel, const T &given) {
    static_assert(std::is_trivially_copyable_v<T>, "a pipe carries only what can be copied byte by byte");
    if (!__sluice_device) only_in_kernels("this end of a pipe");
    else {
        T value = given;
        return __sluice_send(channel, Blocks, &value);
    }
}

// What a channel's port is like. A sideband's place counts bytes, and is 0 if there is none.
struct port_shape {
    static constexpr int pipe = -2, result = -1;
    // One of those two, or the number of a component's argument.
    int role = pipe;
    int bits = 0;
    bool is_asked = false, has_valid = true, has_ready = true;
    int ready_latency = 0, sop = 0, eop = 0, empty = 0, empty_bits = 0, board_port = -1;

    template <class Beat> constexpr void add_sidebands(bool has_packets, bool has_empty, int symbol_bits) {
        if (has_packets) sop = __builtin_offsetof(Beat, sop), eop = __builtin_offsetof(Beat, eop);
        if (has_empty) empty = __builtin_offsetof(Beat, empty), empty_bits = 1;
        while (has_empty && symbol_bits > 0 && (1 << empty_bits) < bits / symbol_bits) empty_bits++;
    }
};

// A channel that leads off the chip if kernels have only one end of it. `Port::shape()` describes it.
template <class Name, class T, std::size_t Depth, class Port> struct boundary {
    static constexpr port_shape it = Port::shape();
    static_assert(it.ready_latency >= 0 && it.ready_latency <= 64, "a ready latency is from 0 to 64");
    __attribute__((annotate("channel", spelled<Name>()), annotate("depth", Depth), annotate("io_number", it.board_port),
                   annotate("boundary", it.role, int(it.is_asked), it.bits, int(it.has_valid), int(it.has_ready),
                            it.ready_latency, it.sop, it.eop, it.empty, it.empty_bits))) static inline char id;

    template <bool IsWritten> static host_end *host() {
        static host_end *only = open_end(typeid(boundary).name(), sizeof(T), IsWritten);
        return only;
    }
};

// The calls of a kernel. `Properties` can warn.
template <class Channel, class T> struct pipe_reader {
    using value_type = T;
    template <class... Properties> static T read(Properties...) {
        bool moved;
        return (Properties::warn(), ...), receive<T, true>(&Channel::id, moved);
    }
    template <class... Properties> static T read(bool &moved, Properties...) {
        return (Properties::warn(), ...), receive<T, false>(&Channel::id, moved);
    }
};
template <class Channel, class T> struct pipe_writer {
    template <class... Properties> static void write(const T &value, Properties...) {
        (Properties::warn(), ...), send<T, true>(&Channel::id, value);
    }
    template <class... Properties> static void write(const T &value, bool &moved, Properties...) {
        (Properties::warn(), ...), moved = send<T, false>(&Channel::id, value);
    }
};
template <class Channel, class T> struct pipe_ends : pipe_reader<Channel, T>, pipe_writer<Channel, T> {};
} // namespace sluice
