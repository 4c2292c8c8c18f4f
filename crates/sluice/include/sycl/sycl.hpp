// SYCL 2020, as far as kernels for an FPGA use it.
#pragma once
#pragma GCC system_header

// Programs count on these, which other implementations include.
#include <array>
#include <cassert>
#include <chrono>
#include <cmath>
#include <cstring>
#include <iostream>
#include <limits>
#include <utility>

#include <sluice/annotated.hpp>
#include <sluice/atomic.hpp>

#define SYCL_EXTERNAL

namespace sluice {
template <class T>
using signed_as_wide = std::conditional_t<sizeof(T) == 1, std::int8_t,
    std::conditional_t<sizeof(T) == 2, std::int16_t, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>>;
}

namespace sycl {
using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt, std::ceil,
    std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2, std::expm1, std::fabs, std::fdim,
    std::floor, std::fma, std::fmax, std::fmin, std::fmod, std::hypot, std::ldexp, std::log, std::log10, std::log1p,
    std::log2, std::pow, std::rint, std::round, std::sin, std::sinh, std::sqrt, std::tan, std::tanh, std::trunc,
    std::min, std::max, std::clamp;
template <class T> T rsqrt(T x) { return T(1) / sqrt(x); }
template <class T> T mad(T a, T b, T c) { return a * b + c; }
template <class T> T popcount(T x) { return __builtin_popcountg(std::make_unsigned_t<T>(x)); }
template <class To, class From> constexpr To bit_cast(const From &from) { return __builtin_bit_cast(To, from); }

using half = _Float16;

template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec {
    T lanes[N == 3 ? 4 : N] = {};
    vec() = default;
    constexpr explicit vec(T all) {
#pragma unroll
        for (int lane = 0; lane < N; lane++) lanes[lane] = all;
    }
    template <class... Each, class = std::enable_if_t<(sizeof...(Each) == N && N > 1)>> constexpr vec(Each... each) : lanes{T(each)...} {}
    static constexpr std::size_t size() { return N; }
    vec &operator=(T all) { return *this = vec(all); }
    T &operator[](int lane) { return lanes[lane]; }
    const T &operator[](int lane) const { return lanes[lane]; }
#define SLUICE_LANE(name, lane)                                                                                        \
    T &name() { return lanes[lane]; }                                                                                  \
    T name() const { return lanes[lane]; }
    SLUICE_LANE(x, 0) SLUICE_LANE(y, 1) SLUICE_LANE(z, 2) SLUICE_LANE(w, 3)
#define SLUICE_LANEWISE(op)                                                                                            \
    friend vec operator op(vec a, const vec &b) {                                                                      \
        _Pragma("unroll") for (int lane = 0; lane < N; lane++) a[lane] = a[lane] op b[lane];                           \
        return a;                                                                                                      \
    }                                                                                                                  \
    friend vec operator op(const vec &a, T b) { return a op vec(b); }                                                  \
    friend vec operator op(T a, const vec &b) { return vec(a) op b; }                                                  \
    template <class Other> vec &operator op##=(const Other &b) { return *this = *this op b; }
    SLUICE_LANEWISE(+) SLUICE_LANEWISE(-) SLUICE_LANEWISE(*) SLUICE_LANEWISE(/)
// A lane is -1 where the relation holds.
#define SLUICE_RELATION(op)                                                                                            \
    friend auto operator op(const vec &a, const vec &b) {                                                              \
        vec<sluice::signed_as_wide<T>, N> holds;                                                                       \
        _Pragma("unroll") for (int lane = 0; lane < N; lane++) holds[lane] = -(a[lane] op b[lane]);                    \
        return holds;                                                                                                  \
    }
    SLUICE_RELATION(==) SLUICE_RELATION(!=) SLUICE_RELATION(<) SLUICE_RELATION(>) SLUICE_RELATION(<=) SLUICE_RELATION(>=)
#undef SLUICE_RELATION
#undef SLUICE_LANE
#undef SLUICE_LANEWISE
};
#define SLUICE_VECTORS(name, T)                                                                                        \
    using name##2 = vec<T, 2>; using name##3 = vec<T, 3>; using name##4 = vec<T, 4>; using name##8 = vec<T, 8>;        \
    using name##16 = vec<T, 16>;
SLUICE_VECTORS(uchar, std::uint8_t) SLUICE_VECTORS(int, int) SLUICE_VECTORS(uint, unsigned)
SLUICE_VECTORS(short, short) SLUICE_VECTORS(long, std::int64_t) SLUICE_VECTORS(ulong, std::uint64_t)
SLUICE_VECTORS(float, float) SLUICE_VECTORS(double, double)
#undef SLUICE_VECTORS

namespace ext::oneapi {
inline constexpr sluice::hint no_alias, no_offset;
struct accessor_property_list : property_list { using property_list::property_list; };

namespace experimental {
template <class... Values> int printf(const char *format, Values... values) { return std::printf(format, values...); }
} // namespace experimental
} // namespace ext::oneapi
} // namespace sycl

namespace cl {
namespace sycl = ::sycl;
}
