// SYCL's index spaces.
#pragma once
#pragma GCC system_header

#include <sluice/library.hpp>

namespace sluice {
template <class Self, int D> struct extents {
    std::size_t values[D];
    std::size_t get(int axis) const { return values[axis]; }
    std::size_t operator[](int axis) const { return values[axis]; }
    std::size_t &operator[](int axis) { return values[axis]; }

    // SYCL's last dimension is OpenCL's first.
    template <class Query> static Self ask(Query query) {
        if constexpr (D == 1) return Self(query(0));
        else if constexpr (D == 2) return Self(query(1), query(0));
        else return Self(query(2), query(1), query(0));
    }
};

template <class Index, class Range> std::size_t linear(const Index &index, const Range &range) {
    std::size_t at = index[0];
    if constexpr (Range::dimensions > 1) at = at * range[1] + index[1];
    if constexpr (Range::dimensions > 2) at = at * range[2] + index[2];
    return at;
}

template <class... Sizes> using if_sizes = std::enable_if_t<((std::is_integral_v<Sizes> || std::is_enum_v<Sizes>) && ...), int>;
struct not_a_number;
} // namespace sluice

namespace sycl {
template <int D = 1> struct range : sluice::extents<range<D>, D> {
    static constexpr int dimensions = D;
    template <class... S, sluice::if_sizes<S...> = 0, class = std::enable_if_t<sizeof...(S) == D>>
    range(S... sizes) : sluice::extents<range, D>{{std::size_t(sizes)...}} {}
    std::size_t size() const { return (*this)[0] * (D > 1 ? (*this)[D - 1] : 1) * (D > 2 ? (*this)[D / 2] : 1); }
};
template <class... S, sluice::if_sizes<S...> = 0> range(S...) -> range<sizeof...(S)>;

template <int D = 1> struct id : sluice::extents<id<D>, D> {
    // Clang would zero an empty list with a loop.
    id() : id(id::ask([](unsigned) { return 0; })) {}
    template <class... S, sluice::if_sizes<S...> = 0, class = std::enable_if_t<sizeof...(S) == D>>
    id(S... indices) : sluice::extents<id, D>{{std::size_t(indices)...}} {}
    operator std::conditional_t<D == 1, std::size_t, sluice::not_a_number *>() const { return (*this)[0]; }
};
template <class... S, sluice::if_sizes<S...> = 0> id(S...) -> id<sizeof...(S)>;

template <int D = 1> struct nd_range {
    range<D> global, local;
    nd_range(range<D> global, range<D> local) : global(global), local(local) {}
    range<D> get_global_range() const { return global; }
    range<D> get_local_range() const { return local; }
};

#define SLUICE_ASK(Type, query)                                                                                        \
    Type<D>::ask([](unsigned axis) { return __sluice_device ? query(axis) : 0; })

template <int D = 1> struct item {
    static item current() { return {}; }
    id<D> get_id() const { return SLUICE_ASK(id, __sluice_global_id); }
    range<D> get_range() const { return SLUICE_ASK(range, __sluice_global_size); }
    std::size_t get_id(int axis) const { return get_id()[axis]; }
    std::size_t get_range(int axis) const { return get_range()[axis]; }
    std::size_t operator[](int axis) const { return get_id(axis); }
    std::size_t get_linear_id() const { return sluice::linear(get_id(), get_range()); }
    operator id<D>() const { return get_id(); }
    operator std::conditional_t<D == 1, std::size_t, sluice::not_a_number *>() const { return get_id(0); }
};

template <int D = 1> struct group {
    id<D> get_group_id() const { return SLUICE_ASK(id, __sluice_group_id); }
    std::size_t get_group_id(int axis) const { return get_group_id()[axis]; }
};

template <int D> void group_barrier(group<D>) {
    if (__sluice_device) __sluice_barrier(3);
}

template <int D = 1> struct nd_item {
    static nd_item current() { return {}; }
    id<D> get_global_id() const { return item<D>().get_id(); }
    range<D> get_global_range() const { return item<D>().get_range(); }
    id<D> get_local_id() const { return SLUICE_ASK(id, __sluice_local_id); }
    range<D> get_local_range() const { return SLUICE_ASK(range, __sluice_local_size); }
    group<D> get_group() const { return {}; }
    std::size_t get_global_id(int axis) const { return get_global_id()[axis]; }
    std::size_t get_global_range(int axis) const { return get_global_range()[axis]; }
    std::size_t get_local_id(int axis) const { return get_local_id()[axis]; }
    std::size_t get_local_range(int axis) const { return get_local_range()[axis]; }
    std::size_t get_group(int axis) const { return get_group().get_group_id(axis); }
    std::size_t get_global_linear_id() const { return item<D>().get_linear_id(); }
    std::size_t get_local_linear_id() const { return sluice::linear(get_local_id(), get_local_range()); }
    template <class... Space> void barrier(Space...) const { group_barrier(get_group()); }
};
#undef SLUICE_ASK
} // namespace sycl
