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

// The host's kernel never blocks, so a channel that leads to it needs room.
constexpr std::size_t host_depth(std::size_t asked) { return asked < 16 ? 16 : asked; }

template <class Name, bool IsWritten> struct host_link;

template <class Name, class T, std::size_t Depth, bool IsWritten> struct host_side {
    static event move(void *start, unsigned *counter) {
        buffer_base items{start}, count{counter};
        return run<host_link<Name, IsWritten>>([items, count]() __attribute__((annotate("kernel_args_restrict", ""))) {
            unsigned moved = 0, wanted = *static_cast<unsigned *>(count.start);
            for (bool goes_on = true; goes_on && moved < wanted; moved += goes_on) {
                T &item = static_cast<T *>(items.start)[moved];
                if constexpr (IsWritten) goes_on = send<T, false>(&channel<Name, T, Depth>::id, item);
                else item = receive<T, false>(&channel<Name, T, Depth>::id, goes_on);
            }
            *static_cast<unsigned *>(count.start) = moved;
        });
    }

    static host_end *end() {
        static host_end *only = open_end(move, sizeof(T), IsWritten);
        (void)opened;
        return only;
    }

    // A kernel may fill the pipe before the host first reads it.
    static inline host_end *const opened = end();
};
} // namespace sluice
