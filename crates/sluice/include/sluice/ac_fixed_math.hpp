// Elementary functions of `ac_fixed`. Each result is within one unit of its last place.
#pragma once
#pragma GCC system_header

#include <cmath>
#include <sluice/ac_fixed.hpp>

namespace sluice {
// Computes in the narrowest floating-point type that has bits to spare, and rounds to the result's type.
template <int W, int I, bool S, int InputBits, class Input, class Function> ac_fixed<W, I, S> through_float(const Input &x, Function function) {
    static_assert(W <= 48 && InputBits <= 48, "this function takes and gives at most 48 bits");
    using real = std::conditional_t<(W > 18 || InputBits > 18), double, float>;
    constexpr real unit = ac_fixed<2, 2 - (InputBits - Input::i_width), false>::of_units(1).to_double();
    constexpr real units_in_one = 1 / ac_fixed<W, I, S>::of_units(1).to_double(), limit = real(1ll << W);
    real units = std::rint(function(real(x.units.value) * unit) * units_in_one);
    units = units < limit ? units > -limit ? units : -limit : limit;
    auto whole = ac_int<W + 2>::wrapping(static_cast<std::conditional_t<(W > 29), long long, int>>(units));
    return ac_fixed<W, I, S, AC_TRN, AC_SAT>(ac_fixed<W + 2, I + 2>::of_units(whole));
}
} // namespace sluice

#define SLUICE_INPUT template <int W, int I, bool S, ac_q_mode Q, ac_o_mode O>
// The result has `whole` bits before the point, and as many after it as the argument.
#define SLUICE_FUNCTION(name, whole, sign, value)                                                                      \
    SLUICE_INPUT auto name(const ac_fixed<W, I, S, Q, O> &given) {                                                     \
        return sluice::through_float<W - I + (whole), (whole), sign, W>(given, [](auto x) { return value; });          \
    }
#define SLUICE_PI decltype(x)(3.14159265358979323846)
SLUICE_FUNCTION(sin_fixed, 2, true, std::sin(x))
SLUICE_FUNCTION(cos_fixed, 2, true, std::cos(x))
SLUICE_FUNCTION(sinpi_fixed, 2, true, std::sin(SLUICE_PI * (x - 2 * std::rint(x / 2))))
SLUICE_FUNCTION(cospi_fixed, 2, true, std::cos(SLUICE_PI * (x - 2 * std::rint(x / 2))))
SLUICE_FUNCTION(log_fixed, 7, true, std::log(x))
SLUICE_FUNCTION(exp_fixed, sluice::wider(1, I - S < 0 ? 2 : I - S < 4 ? (3 << (I - S)) / 2 + 1 : 24), false, std::exp(x))
SLUICE_FUNCTION(reciprocal_fixed, sluice::wider(W - I, 0) + 1 + S, S, 1 / x)
SLUICE_FUNCTION(reciprocal_sqrt_fixed, sluice::wider(W - I, 0) / 2 + 1, false, 1 / std::sqrt(x))
#undef SLUICE_PI
#undef SLUICE_FUNCTION

// A bit of the root for each step, with no multiplier. A negative number gives zero.
SLUICE_INPUT constexpr auto sqrt_fixed(const ac_fixed<W, I, S, Q, O> &x) {
    constexpr int fraction = sluice::wider(W - I, 0), whole = (sluice::wider(I - S, 1) + 1) / 2, bits = whole + fraction;
    using wide = unsigned _BitInt(2 * bits + 1);
    wide rest = x.units < 0 ? 0 : ac_fixed<2 * bits, 2 * whole, false>(x).units.value, root = 0;
#pragma unroll
    for (int step = bits - 1; step >= 0; step--) {
        wide trial = root | wide(1) << 2 * step;
        bool fits = rest >= trial;
        rest = fits ? rest - trial : rest;
        root = root >> 1 | wide(fits) << 2 * step;
    }
    return ac_fixed<bits, whole, false>::of_units(ac_int<bits, false>::wrapping(root));
}
#undef SLUICE_INPUT
