// Fixed-point numbers, with the interface and the widening rules of the Algorithmic C type `ac_fixed`.
#pragma once
#pragma GCC system_header

#include <sluice/ac_int.hpp>

enum ac_q_mode { AC_TRN, AC_RND, AC_TRN_ZERO, AC_RND_ZERO, AC_RND_INF, AC_RND_MIN_INF, AC_RND_CONV, AC_RND_CONV_ODD };
enum ac_o_mode { AC_WRAP, AC_SAT, AC_SAT_ZERO, AC_SAT_SYM };

// `W` bits, of which `I` are before the point.
template <int W, int I, bool S = true, ac_q_mode Q = AC_TRN, ac_o_mode O = AC_WRAP> class ac_fixed {
    static constexpr double scale() {
        double factor = 1;
#pragma unroll
        for (int step = 0; step < (W > I ? W - I : I - W); step++) factor *= W > I ? 2 : 0.5;
        return factor;
    }

    // `half` is the first bit that is dropped, and `rest` whether any below it is set.
    template <class Whole> static constexpr ac_int<W, S> fitted(Whole floor, bool half, bool rest) {
        bool is_negative = floor < 0, is_odd = floor.value & 1;
        bool tie_rises = Q == AC_RND || (Q == AC_RND_ZERO && is_negative) || (Q == AC_RND_INF && !is_negative) ||
                         (Q == AC_RND_CONV && is_odd) || (Q == AC_RND_CONV_ODD && !is_odd);
        bool rises = Q == AC_TRN ? false : Q == AC_TRN_ZERO ? is_negative && (half || rest) : half && (rest || tie_rises);
        auto rounded = floor + rises;
        if constexpr (O == AC_WRAP) return rounded;
        constexpr ac_int<W + 1> most = ac_int<W + 1>(ac_int<W + 2>(1).up(W - S) - 1);
        constexpr ac_int<W + 1> least = !S ? ac_int<W + 1>(0) : ac_int<W + 1>(-most - (O != AC_SAT_SYM));
        if (rounded >= least && rounded <= most) return rounded;
        return O == AC_SAT_ZERO ? ac_int<W + 1>(0) : rounded > most ? most : least;
    }

    // From a count of units that are `Dropped` bits finer than this type's.
    template <int Dropped, int W2, bool S2> static constexpr ac_int<W, S> rescaled(ac_int<W2, S2> units) {
        if constexpr (Dropped <= 0) return fitted(ac_int<W2 - Dropped, S2>(units).up(-Dropped), false, false);
        else return fitted(units.down(Dropped), units.down(Dropped - 1).value & 1, ac_int<Dropped, false>(units).up(1).or_reduce());
    }

    static constexpr ac_int<W, S> from_double(double number) {
        static_assert(W <= 62, "an ac_fixed of over 62 bits cannot be made from a floating-point number");
        constexpr double factor = scale(), limit = 0x1p62;
        double units = number * factor;
        units = units > limit ? limit : units < -limit ? -limit : units;
        ac_int<64> floor = units;
        double fraction = units - floor.to_double();
        return fitted(floor, fraction >= 0.5, fraction != 0 && fraction != 0.5);
    }

public:
    static constexpr int width = W, i_width = I;
    static constexpr bool sign = S;
    ac_int<W, S> units;

    template <class Units> static constexpr ac_fixed of_units(const Units &units) {
        ac_fixed result{};
        return result.units = units, result;
    }

    ac_fixed() = default;
    template <int W2, int I2, bool S2, ac_q_mode Q2, ac_o_mode O2>
    constexpr ac_fixed(const ac_fixed<W2, I2, S2, Q2, O2> &other) : units(rescaled<W2 - I2 - (W - I)>(other.units)) {}
    template <int W2, bool S2> constexpr ac_fixed(const ac_int<W2, S2> &whole) : units(rescaled<I - W>(whole)) {}
    template <class T, sluice::if_integer<T> = 0> constexpr ac_fixed(T whole) : ac_fixed(sluice::as_ac_int<T>(whole)) {}
    constexpr ac_fixed(double number) : units(from_double(number)) {}

    constexpr double to_double() const {
        constexpr double unit = 1 / scale();
        return units.to_double() * unit;
    }
    constexpr auto to_ac_int() const { return ac_fixed<sluice::wider(I, 1), sluice::wider(I, 1), S>(*this).units; }
    constexpr int to_int() const { return to_ac_int().to_int(); }
    friend std::ostream &operator<<(std::ostream &out, const ac_fixed &it) { return out << it.to_double(); }

    template <int Bits> constexpr auto slc(int low) const { return units.template slc<Bits>(low); }
    template <class Part> constexpr ac_fixed &set_slc(int low, const Part &part) { return units.set_slc(low, part), *this; }
    constexpr bool operator[](int index) const { return units[index]; }
    constexpr auto operator[](int index) { return units[index]; }
    constexpr auto operator<<(int count) const { return ac_fixed<W, I, S>::of_units(units << count); }
    constexpr auto operator>>(int count) const { return ac_fixed<W, I, S>::of_units(units >> count); }
    constexpr auto operator-() const { return ac_fixed<W + 1, I + 1, true>::of_units(-units); }

#define SLUICE_ASSIGN(op) template <class Other> constexpr ac_fixed &operator op##=(const Other &other) { return *this = *this op other; }
    SLUICE_ASSIGN(+) SLUICE_ASSIGN(-) SLUICE_ASSIGN(*) SLUICE_ASSIGN(/) SLUICE_ASSIGN(<<) SLUICE_ASSIGN(>>)
#undef SLUICE_ASSIGN
};

namespace sluice {
template <int Fraction, int W, bool S> constexpr auto with_fraction(ac_int<W, S> units) {
    return ac_fixed<W, W - Fraction, S>::of_units(units);
}
template <int Fraction, int W, int I, bool S, ac_q_mode Q, ac_o_mode O> constexpr auto in_units(const ac_fixed<W, I, S, Q, O> &it) {
    return ac_fixed<I + Fraction, I, S>(it).units;
}
template <int W, bool S> constexpr ac_fixed<W, W, S> as_fixed(ac_int<W, S> whole) { return whole; }
template <class T, if_integer<T> = 0> constexpr auto as_fixed(T whole) { return as_fixed(as_ac_int<T>(whole)); }
} // namespace sluice

#define SLUICE_FIXED(n) int W##n, int I##n, bool S##n, ac_q_mode Q##n, ac_o_mode O##n
#define SLUICE_OF(n) const ac_fixed<W##n, I##n, S##n, Q##n, O##n> &
#define SLUICE_OPERATOR(op, ...)                                                                                       \
    template <SLUICE_FIXED(1), SLUICE_FIXED(2)> constexpr auto operator op(SLUICE_OF(1) a, SLUICE_OF(2) b) {           \
        constexpr int F1 = W1 - I1, F2 = W2 - I2, F = sluice::wider(F1, F2);                                           \
        return __VA_ARGS__;                                                                                            \
    }                                                                                                                  \
    template <SLUICE_FIXED(1), class T, class = decltype(sluice::as_fixed(T()))>                                       \
    constexpr auto operator op(SLUICE_OF(1) a, T b) { return a op sluice::as_fixed(b); }                               \
    template <SLUICE_FIXED(1), class T, class = decltype(sluice::as_fixed(T()))>                                       \
    constexpr auto operator op(T a, SLUICE_OF(1) b) { return sluice::as_fixed(a) op b; }
#define SLUICE_ALIGNED(op) sluice::in_units<F>(a) op sluice::in_units<F>(b)
#define SLUICE_COMPARISON(op)                                                                                          \
    SLUICE_OPERATOR(op, SLUICE_ALIGNED(op))                                                                            \
    template <SLUICE_FIXED(1)> constexpr bool operator op(SLUICE_OF(1) a, double b) { return a.to_double() op b; }     \
    template <SLUICE_FIXED(1)> constexpr bool operator op(double a, SLUICE_OF(1) b) { return a op b.to_double(); }
SLUICE_OPERATOR(+, sluice::with_fraction<F>(SLUICE_ALIGNED(+)))
SLUICE_OPERATOR(-, sluice::with_fraction<F>(SLUICE_ALIGNED(-)))
SLUICE_OPERATOR(*, sluice::with_fraction<F1 + F2>(a.units * b.units))
SLUICE_OPERATOR(/, sluice::with_fraction<F1 + sluice::wider(F2, 0) - F2>(sluice::in_units<F1 + sluice::wider(F2, 0)>(a) / b.units))
SLUICE_COMPARISON(==) SLUICE_COMPARISON(!=) SLUICE_COMPARISON(<) SLUICE_COMPARISON(>) SLUICE_COMPARISON(<=) SLUICE_COMPARISON(>=)
#undef SLUICE_FIXED
#undef SLUICE_OF
#undef SLUICE_OPERATOR
#undef SLUICE_ALIGNED
#undef SLUICE_COMPARISON
