// SYCL's fences and atomics. An atomic is an ordered load and store, which no other work-item's can come between.
#pragma once
#pragma GCC system_header

#include <sluice/buffer.hpp>

namespace sycl {
enum class memory_order { relaxed, acquire, release, acq_rel, seq_cst };
enum class memory_scope { work_item, sub_group, work_group, device, system };
inline constexpr auto memory_order_relaxed = memory_order::relaxed, memory_order_acquire = memory_order::acquire,
                      memory_order_release = memory_order::release, memory_order_acq_rel = memory_order::acq_rel,
                      memory_order_seq_cst = memory_order::seq_cst;
inline constexpr auto memory_scope_work_item = memory_scope::work_item, memory_scope_work_group = memory_scope::work_group,
                      memory_scope_device = memory_scope::device, memory_scope_system = memory_scope::system;

inline void atomic_fence(memory_order, memory_scope) {
    if (__sluice_device) __sluice_fence(7);
}

template <class T, memory_order Order, memory_scope Scope, access::address_space = access::address_space::generic_space>
class atomic_ref {
    static_assert(std::is_arithmetic_v<T>, "an atomic_ref is to an integer or a floating-point number");
    volatile T *place;

    // An order that is given with a call may be stronger than the type's.
    template <class... Orders> static void order() {
        if (!__sluice_device) sluice::only_in_kernels("an atomic_ref");
        if constexpr (Order != memory_order::relaxed || sizeof...(Orders) > 0) atomic_fence(Order, Scope);
    }
    template <class... Orders, class Change> T update(Change change) const {
        order<Orders...>();
        T old = *place;
        *place = change(old);
        return old;
    }

public:
    using value_type = T;
    static constexpr bool is_always_lock_free = true;
    explicit atomic_ref(T &value) : place(&value) {}
    template <class... Orders> T load(Orders...) const { return order<Orders...>(), T(*place); }
    template <class... Orders> void store(T value, Orders...) const { order<Orders...>(), *place = value; }
    operator T() const { return load(); }
    T operator=(T value) const { return store(value), value; }
    template <class... Orders> bool compare_exchange_strong(T &expected, T desired, Orders...) const {
        T wanted = expected;
        expected = update<Orders...>([=](T old) { return old == wanted ? desired : old; });
        return expected == wanted;
    }
    template <class... Orders> bool compare_exchange_weak(T &expected, T desired, Orders... orders) const {
        return compare_exchange_strong(expected, desired, orders...);
    }
#define SLUICE_FETCH(name, result)                                                                                     \
    template <class... Orders> T name(T value, Orders...) const { return update<Orders...>([=](T old) { return T(result); }); }
#define SLUICE_OPERATOR(name, op) SLUICE_FETCH(name, old op value) T operator op##=(T value) const { return name(value) op value; }
    SLUICE_FETCH(exchange, value) SLUICE_FETCH(fetch_min, value < old ? value : old) SLUICE_FETCH(fetch_max, old < value ? value : old)
    SLUICE_OPERATOR(fetch_add, +) SLUICE_OPERATOR(fetch_sub, -) SLUICE_OPERATOR(fetch_and, &) SLUICE_OPERATOR(fetch_or, |)
    SLUICE_OPERATOR(fetch_xor, ^)
#undef SLUICE_OPERATOR
#undef SLUICE_FETCH
    T operator++() const { return *this += 1; }
    T operator--() const { return *this -= 1; }
    T operator++(int) const { return fetch_add(1); }
    T operator--(int) const { return fetch_sub(1); }
};
} // namespace sycl
