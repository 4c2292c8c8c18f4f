// Complex numbers, with the interface of the Algorithmic C type `ac_complex`. Results widen as their parts do.
#pragma once
#pragma GCC system_header

#include <sluice/ac_fixed.hpp>

template <class T> class ac_complex;

namespace sluice {
template <class T> constexpr bool is_complex = false;
template <class T> constexpr bool is_complex<ac_complex<T>> = true;
template <class T> using if_real = std::enable_if_t<!is_complex<T> && std::is_default_constructible_v<T>, int>;
template <class T> constexpr ac_complex<T> complex_of(const T &real, const T &imaginary) { return {real, imaginary}; }
} // namespace sluice

template <class T> class ac_complex {
public:
    using element_type = T;
    T _r, _i;

    ac_complex() = default;
    template <class U> constexpr ac_complex(const ac_complex<U> &other) : _r(other._r), _i(other._i) {}
    template <class U, class = std::enable_if_t<std::is_convertible_v<U, T>>> constexpr ac_complex(const U &real) : _r(real), _i(0) {}
    template <class U, class V> constexpr ac_complex(const U &real, const V &imaginary) : _r(real), _i(imaginary) {}

#define SLUICE_PART(name, longer)                                                                                      \
    constexpr T &name() { return _##name; }                                                                            \
    constexpr const T &name() const { return _##name; }                                                                \
    constexpr T &longer() { return _##name; }                                                                          \
    constexpr const T &longer() const { return _##name; }                                                              \
    template <class U> constexpr void set_##name(const U &value) { _##name = value; }
    SLUICE_PART(r, real) SLUICE_PART(i, imag)
#undef SLUICE_PART

    constexpr ac_complex operator+() const { return *this; }
    constexpr auto operator-() const { return sluice::complex_of(-_r, -_i); }
    constexpr bool operator!() const { return _r == 0 && _i == 0; }
    constexpr auto conj() const { return sluice::complex_of<decltype(-_i)>(_r, -_i); }
    constexpr auto mag_sqr() const { return _r * _r + _i * _i; }
    friend std::ostream &operator<<(std::ostream &out, const ac_complex &it) { return out << '(' << it._r << ", " << it._i << ')'; }

#define SLUICE_ASSIGN(op) template <class Other> constexpr ac_complex &operator op##=(const Other &other) { return *this = *this op other; }
    SLUICE_ASSIGN(+) SLUICE_ASSIGN(-) SLUICE_ASSIGN(*) SLUICE_ASSIGN(/)
#undef SLUICE_ASSIGN
};

#define SLUICE_BOTH(op) template <class A, class B> constexpr auto operator op(const ac_complex<A> &a, const ac_complex<B> &b)
#define SLUICE_LEFT(op) template <class A, class B, sluice::if_real<B> = 0> constexpr auto operator op(const ac_complex<A> &a, const B &b)
#define SLUICE_RIGHT(op) template <class A, class B, sluice::if_real<A> = 0> constexpr auto operator op(const A &a, const ac_complex<B> &b)
SLUICE_BOTH(+) { return sluice::complex_of(a._r + b._r, a._i + b._i); }
SLUICE_BOTH(-) { return sluice::complex_of(a._r - b._r, a._i - b._i); }
SLUICE_BOTH(*) { return sluice::complex_of<decltype(a._r * b._r - a._i * b._i)>(a._r * b._r - a._i * b._i, a._r * b._i + a._i * b._r); }
SLUICE_LEFT(+) { return sluice::complex_of<decltype(a._r + b)>(a._r + b, a._i); }
SLUICE_LEFT(-) { return sluice::complex_of<decltype(a._r - b)>(a._r - b, a._i); }
SLUICE_LEFT(*) { return sluice::complex_of(a._r * b, a._i * b); }
SLUICE_LEFT(/) { return sluice::complex_of(a._r / b, a._i / b); }
SLUICE_BOTH(/) { return a * b.conj() / b.mag_sqr(); }
SLUICE_RIGHT(+) { return b + a; }
SLUICE_RIGHT(-) { return sluice::complex_of<decltype(a - b._r)>(a - b._r, -b._i); }
SLUICE_RIGHT(*) { return b * a; }
SLUICE_RIGHT(/) { return ac_complex<A>(a) / b; }
SLUICE_BOTH(==) { return a._r == b._r && a._i == b._i; }
SLUICE_LEFT(==) { return a._r == b && a._i == 0; }
SLUICE_RIGHT(==) { return b == a; }
SLUICE_BOTH(!=) { return !(a == b); }
SLUICE_LEFT(!=) { return !(a == b); }
SLUICE_RIGHT(!=) { return !(b == a); }
#undef SLUICE_BOTH
#undef SLUICE_LEFT
#undef SLUICE_RIGHT
