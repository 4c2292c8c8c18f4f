// SYCL's command groups, queues and unified shared memory.
#pragma once
#pragma GCC system_header

#include <mutex>
#include <sluice/buffer.hpp>
#include <sluice/state.hpp>

namespace sluice {
// A closure that cannot be a kernel is one error, at the user's call. From there on this stands in for it.
struct no_kernel {
    template <class... Item> void operator()(Item...) const {}
};
template <class Closure> decltype(auto) if_plain(const Closure &closure) {
    if constexpr (is_plain<Closure>) return closure;
    else return no_kernel();
}
} // namespace sluice
#define SLUICE_CHECKED __attribute__((diagnose_if(!sluice::is_plain<Closure>, SLUICE_NOT_PLAIN, "error")))

namespace sycl {
using async_handler = std::function<void(exception_list)>;

class handler : public sluice::requirements {
    friend class queue;
    sluice::events after;
    sluice::event made;

    sluice::events before() const {
        sluice::events all = after;
        for (auto &[buffer, writes] : buffers)
            for (auto &earlier : buffer->before(writes)) all.push_back(earlier);
        return all;
    }
    template <class Name, class Properties, class... Item, class Closure> void run(const Closure &closure, const sluice::grid &items) {
        using key = std::conditional_t<std::is_void_v<Name>, Closure, Name>;
        made = sluice::run<key, Properties, Item...>(sluice::if_plain(closure), items, before());
    }
    template <int D> static sluice::grid grid_of(range<D> global, const std::size_t *local = nullptr) {
        sluice::grid items{D};
        for (int axis = 0; axis < D; axis++)
            items.global[D - 1 - axis] = global[axis], items.local[D - 1 - axis] = local ? local[axis] : 0;
        return items;
    }

public:
    void depends_on(const event &earlier) { after.push_back(earlier.command); }
    void depends_on(const std::vector<event> &all) {
        for (const event &earlier : all) depends_on(earlier);
    }

    template <class Accessor> void require(const Accessor &placeholder) { placeholder.join(*this); }

    template <class Name = void, class Closure> void single_task(const Closure &closure) SLUICE_CHECKED {
        run<Name, sluice::properties_of<Closure>>(closure, {});
    }
    template <class Name = void, class Properties, class Closure> void single_task(Properties, const Closure &closure) SLUICE_CHECKED {
        run<Name, sluice::kernel_properties<Properties>>(closure, {});
    }
    template <class Name = void, int D, class Closure> void parallel_for(range<D> items, const Closure &closure) SLUICE_CHECKED {
        run<Name, sluice::properties_of<Closure>, item<D>>(closure, grid_of(items));
    }
    template <class Name = void, class Closure> void parallel_for(std::size_t items, const Closure &closure) SLUICE_CHECKED {
        parallel_for<Name>(range<1>(items), sluice::if_plain(closure));
    }
    template <class Name = void, int D, class Closure> void parallel_for(nd_range<D> items, const Closure &closure) SLUICE_CHECKED {
        run<Name, sluice::properties_of<Closure>, nd_item<D>>(closure, grid_of(items.global, items.local.values));
    }
    // It runs before `submit` returns.
    template <class Task> void host_task(Task task) {
        for (auto &earlier : before()) sluice::wait(earlier);
        task();
    }

    void memcpy(void *to, const void *from, std::size_t bytes) { made = sluice::copy(to, from, bytes, before()); }
    void memset(void *to, int byte, std::size_t bytes) { fill(to, char(byte), bytes); }
    template <class T> void fill(void *to, const T &pattern, std::size_t count) {
        made = sluice::fill(to, &pattern, sizeof(T), count * sizeof(T), before());
    }
    template <class T, int D, bool R> void fill(sluice::view<T, D, R> to, const std::common_type_t<T> &value) {
        fill(to.contiguous(), value, to.size());
    }
    template <class T> void copy(const T *from, T *to, std::size_t count) { memcpy(to, from, count * sizeof(T)); }
    template <class T, int D, bool R> void copy(sluice::view<T, D, R> from, void *to) { memcpy(to, from.contiguous(), from.byte_size()); }
    template <class T, int D, bool R> void copy(const void *from, sluice::view<T, D, R> to) { memcpy(to.contiguous(), from, to.byte_size()); }
    template <class T, int D, bool R> void update_host(sluice::view<T, D, R> from) {
        for (auto &[buffer, writes] : buffers)
            if (buffer->start == from.get_pointer().get() && buffer->final_data) memcpy(buffer->final_data, buffer->start, buffer->bytes);
    }

    // To and from a `device_global`. `memcpy` counts bytes, and `copy` elements.
    template <class T, class P> using global = ext::oneapi::experimental::device_global<T, P>;
    template <class T> using element = std::remove_all_extents_t<T>;
    template <class T, class P> void memcpy(global<T, P> &to, const void *from, std::size_t bytes = sizeof(T), std::size_t offset = 0) {
        made = to.template host_copy<true>(from, bytes, offset, before());
    }
    template <class T, class P> void memcpy(void *to, const global<T, P> &from, std::size_t bytes = sizeof(T), std::size_t offset = 0) {
        made = from.template host_copy<false>(to, bytes, offset, before());
    }
    template <class T, class P>
    void copy(const element<T> *from, global<T, P> &to, std::size_t count = sizeof(T) / sizeof(element<T>), std::size_t start = 0) {
        memcpy(to, from, count * sizeof *from, start * sizeof *from);
    }
    template <class T, class P>
    void copy(const global<T, P> &from, element<T> *to, std::size_t count = sizeof(T) / sizeof(element<T>), std::size_t start = 0) {
        memcpy(to, from, count * sizeof *to, start * sizeof *to);
    }
};

class queue {
    struct shared {
        std::mutex mutex;
        async_handler on_error;
        bool is_in_order = false, has_failed = false;
        sluice::events pending;
    };
    std::shared_ptr<shared> state = std::make_shared<shared>();

    template <class Body> event after(const std::vector<event> &earlier, Body body) {
        return submit([&](handler &group) { group.depends_on(earlier), body(group); });
    }
    // One event or a list of them.
    struct earlier : std::vector<event> {
        earlier() = default;
        earlier(const event &one) : vector{one} {}
        earlier(const std::vector<event> &all) : vector(all) {}
        earlier(std::initializer_list<event> all) : vector(all) {}
    };
    template <class Selector>
    using if_selector = std::enable_if_t<std::conjunction_v<std::negation<std::is_same<Selector, queue>>, std::is_constructible<device, Selector>>, int>;

public:
    explicit queue(const property_list &properties = {}) { state->is_in_order = properties.is_in_order; }
    explicit queue(const async_handler &on_error, const property_list &properties = {}) : queue(properties) { state->on_error = on_error; }
    template <class Selector, if_selector<Selector> = 0>
    explicit queue(const Selector &selector, const property_list &properties = {}) : queue(selector, async_handler(), properties) {}
    template <class Selector, if_selector<Selector> = 0>
    explicit queue(const Selector &selector, const async_handler &on_error, const property_list &properties = {})
        : queue(on_error, properties) { (void)device(selector); }

    device get_device() const { return {}; }
    context get_context() const { return {}; }
    bool is_in_order() const { return state->is_in_order; }

    template <class Group> event submit(Group describe) {
        handler group;
        if (std::lock_guard lock(state->mutex); is_in_order() && !state->pending.empty()) group.after = {state->pending.back()};
        describe(group);
        if (!group.made) group.made = sluice::marker(group.before());
        for (auto &[buffer, writes] : group.buffers) buffer->record(group.made, writes);
        std::lock_guard lock(state->mutex);
        state->pending.push_back(group.made);
        return {group.made};
    }

    void wait() {
        std::unique_lock lock(state->mutex);
        sluice::events awaited = state->pending;
        lock.unlock();
        bool has_failed = false;
        for (auto &command : awaited) has_failed |= !sluice::wait(command);
        lock.lock();
        state->has_failed |= has_failed;
        auto &all = state->pending;
        if (auto last = std::find(all.begin(), all.end(), awaited.empty() ? nullptr : awaited.back()); last != all.end())
            all.erase(all.begin(), last + 1);
    }
    void throw_asynchronous() {
        if (!std::exchange(state->has_failed, false)) return;
        exception failure(errc::kernel, "a kernel failed");
        if (!state->on_error) throw failure;
        state->on_error({std::make_exception_ptr(failure)});
    }
    void wait_and_throw() { wait(), throw_asynchronous(); }

    template <class Name = void, class Closure> event single_task(const Closure &closure) SLUICE_CHECKED { return single_task<Name>(earlier(), sluice::if_plain(closure)); }
    template <class Name = void, class Closure> event single_task(const earlier &first, const Closure &closure) SLUICE_CHECKED {
        return after(first, [&](handler &group) { group.single_task<Name>(sluice::if_plain(closure)); });
    }
    template <class Name = void, class Properties, class Closure, class = typename Properties::is_property_list>
    event single_task(Properties given, const Closure &closure) SLUICE_CHECKED {
        return submit([&](handler &group) { group.single_task<Name>(given, sluice::if_plain(closure)); });
    }
    template <class Name = void, class Items, class Closure> event parallel_for(Items items, const Closure &closure) SLUICE_CHECKED {
        return parallel_for<Name>(items, earlier(), sluice::if_plain(closure));
    }
    template <class Name = void, class Items, class Closure>
    event parallel_for(Items items, const earlier &first, const Closure &closure) SLUICE_CHECKED {
        return after(first, [&](handler &group) { group.parallel_for<Name>(items, sluice::if_plain(closure)); });
    }
    event memcpy(void *to, const void *from, std::size_t bytes, const earlier &first = {}) {
        return after(first, [&](handler &group) { group.memcpy(to, from, bytes); });
    }
    event memset(void *to, int byte, std::size_t bytes, const earlier &first = {}) { return fill(to, char(byte), bytes, first); }
    template <class T> event fill(void *to, const T &pattern, std::size_t count, const earlier &first = {}) {
        return after(first, [&](handler &group) { group.fill(to, pattern, count); });
    }
    template <class T> event copy(const T *from, T *to, std::size_t count, const earlier &first = {}) {
        return memcpy(to, from, count * sizeof(T), first);
    }

    // To and from a `device_global`.
#define SLUICE_COPY(name, First, Second, all)                                                                          \
    template <class T, class P> event name(First a, Second b, std::size_t count = all, std::size_t start = 0, const earlier &first = {}) { \
        return after(first, [&](handler &group) { group.name(a, b, count, start); });                                  \
    }
#define SLUICE_GLOBAL handler::global<T, P> &
    SLUICE_COPY(memcpy, SLUICE_GLOBAL, const void *, sizeof(T))
    SLUICE_COPY(memcpy, void *, const SLUICE_GLOBAL, sizeof(T))
    SLUICE_COPY(copy, const handler::element<T> *, SLUICE_GLOBAL, sizeof(T) / sizeof(handler::element<T>))
    SLUICE_COPY(copy, const SLUICE_GLOBAL, handler::element<T> *, sizeof(T) / sizeof(handler::element<T>))
#undef SLUICE_GLOBAL
#undef SLUICE_COPY
};
#undef SLUICE_CHECKED

namespace usm {
enum class alloc { host, device, shared, unknown };
}

// All three kinds are shared memory. Without a type, the count is of bytes.
#define SLUICE_ALLOCATORS(aligned, plain)                                                                              \
    template <class T = void, class First, class... Rest>                                                              \
    T *aligned(std::size_t alignment, std::size_t count, const First &, const Rest &...) {                             \
        constexpr std::size_t each = sizeof(std::conditional_t<std::is_void_v<T>, char, T>);                           \
        return count > SIZE_MAX / each ? nullptr : static_cast<T *>(sluice::allocate(count * each, alignment));        \
    }                                                                                                                  \
    template <class T = void, class First, class... Rest> T *plain(std::size_t count, const First &where, const Rest &...) { \
        return aligned<T>(0, count, where);                                                                            \
    }
SLUICE_ALLOCATORS(aligned_alloc, malloc)
SLUICE_ALLOCATORS(aligned_alloc_host, malloc_host)
SLUICE_ALLOCATORS(aligned_alloc_device, malloc_device)
SLUICE_ALLOCATORS(aligned_alloc_shared, malloc_shared)
#undef SLUICE_ALLOCATORS

inline void free(void *allocation, const queue &) { sluice::release(allocation); }
inline void free(void *allocation, const context &) { sluice::release(allocation); }
} // namespace sycl
