// Integers of any width, with the interface and the widening rules of the Algorithmic C type `ac_int`.
#pragma once
#pragma GCC system_header

#include <ostream>
#include <string>
#include <type_traits>

enum ac_base_mode { AC_BIN = 2, AC_OCT = 8, AC_DEC = 10, AC_HEX = 16 };
template <int W, bool S = true> class ac_int;

namespace sluice {
constexpr int wider(int a, int b) { return a > b ? a : b; }
// Clang has no signed type of one bit.
template <int W> using signed_bits = _BitInt(wider(W, 2));
template <int W, bool S> using bits = std::conditional_t<S, signed_bits<W>, unsigned _BitInt(W)>;
// The bits that hold every value of both types.
constexpr int common_width(int w1, bool s1, int w2, bool s2) { return wider(w1 + (s2 && !s1), w2 + (s1 && !s2)); }

template <class T> using if_integer = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int>;
template <class T> using as_ac_int = ac_int<std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), std::is_signed_v<T> || std::is_enum_v<T>>;
struct too_wide;
} // namespace sluice

template <int W, bool S> class ac_int {
    using bits = sluice::bits<W, S>;
    using pattern = unsigned _BitInt(W);

    struct bit {
        ac_int &whole;
        int index;
        constexpr operator bool() const { return static_cast<const ac_int &>(whole)[index]; }
        constexpr bit &operator=(int value) { return whole.set_slc(index, ac_int<1, false>(value)), *this; }
        constexpr bit &operator=(const bit &other) { return *this = bool(other); }
    };

public:
    static constexpr int width = W, i_width = W;
    static constexpr bool sign = S;
    bits value;

    template <class Number> static constexpr ac_int wrapping(Number number) {
        ac_int result{};
        result.value = S && W == 1 ? -bits(number & 1) : bits(number);
        return result;
    }

    ac_int() = default;
    template <int W2, bool S2> constexpr ac_int(const ac_int<W2, S2> &other) : ac_int(wrapping(other.value)) {}
    template <class T, sluice::if_integer<T> = 0> constexpr ac_int(T number) : ac_int(wrapping(+number)) {}
    // Rounds down.
    constexpr ac_int(double number) : ac_int((long long)number - ((long long)number > number)) {}

    constexpr operator std::conditional_t<(W > 64), sluice::too_wide *, std::conditional_t<S, long long, unsigned long long>>() const {
        return value;
    }
    constexpr int to_int() const { return value; }
    constexpr unsigned to_uint() const { return value; }
    constexpr long to_long() const { return value; }
    constexpr unsigned long to_ulong() const { return value; }
    constexpr long long to_int64() const { return value; }
    constexpr unsigned long long to_uint64() const { return value; }
    constexpr double to_double() const { return value; }
    constexpr int length() const { return W; }
    std::string to_string(ac_base_mode base = AC_DEC) const {
        sluice::signed_bits<W + 6> rest = value;
        if (rest < 0) rest = base == AC_DEC ? -rest : pattern(value);
        std::string digits;
        do digits.insert(0, 1, "0123456789ABCDEF"[int(rest % int(base))]);
        while (rest /= int(base));
        return (base == AC_BIN ? "0b" : base == AC_OCT ? "0o" : base == AC_HEX ? "0x" : value < 0 ? "-" : "") + digits;
    }
    friend std::ostream &operator<<(std::ostream &out, const ac_int &it) { return out << it.to_string(); }

    // A negative count shifts the other way, and bits that leave the width are lost.
    template <class Count> constexpr ac_int operator<<(const Count &count) const { return count < 0 ? down(-count) : up(count); }
    template <class Count> constexpr ac_int operator>>(const Count &count) const { return count < 0 ? up(-count) : down(count); }
    template <class Count> constexpr ac_int up(const Count &count) const { return count >= W ? ac_int(0) : wrapping(pattern(value) << unsigned(count)); }
    template <class Count> constexpr ac_int down(const Count &count) const {
        return count >= W ? ac_int(value < 0 ? -1 : 0) : wrapping(value >> unsigned(count));
    }

    template <int Bits, class Index> constexpr ac_int<Bits, S> slc(const Index &low) const { return down(low); }
    template <int W2, bool S2, class Index> constexpr ac_int &set_slc(const Index &low, const ac_int<W2, S2> &part) {
        ac_int mask = ac_int(ac_int<W2, false>(-1)).up(low), placed = ac_int(part).up(low);
        return *this = wrapping((value & ~mask.value) | (placed.value & mask.value));
    }
    template <class Index> constexpr bool operator[](const Index &index) const { return down(index).value & 1; }
    template <class Index> constexpr bit operator[](const Index &index) { return {*this, int(index)}; }

    constexpr ac_int operator+() const { return *this; }
    constexpr auto operator-() const { return ac_int<W + 1, true>::wrapping(-sluice::signed_bits<W + 1>(value)); }
    constexpr auto operator~() const { return ac_int<W + !S, true>::wrapping(~sluice::signed_bits<W + 1>(value)); }
    constexpr bool operator!() const { return !value; }
    constexpr ac_int bit_complement() const { return wrapping(~value); }
    constexpr bool or_reduce() const { return value; }
    constexpr bool and_reduce() const { return !bit_complement(); }
    constexpr ac_int &operator++() { return *this += 1; }
    constexpr ac_int &operator--() { return *this -= 1; }
    constexpr ac_int operator++(int) { ac_int old = *this; return ++*this, old; }
    constexpr ac_int operator--(int) { ac_int old = *this; return --*this, old; }

#define SLUICE_ASSIGN(op) template <class Other> constexpr ac_int &operator op##=(const Other &other) { return *this = *this op other; }
    SLUICE_ASSIGN(+) SLUICE_ASSIGN(-) SLUICE_ASSIGN(*) SLUICE_ASSIGN(/) SLUICE_ASSIGN(%)
    SLUICE_ASSIGN(&) SLUICE_ASSIGN(|) SLUICE_ASSIGN(^) SLUICE_ASSIGN(<<) SLUICE_ASSIGN(>>)
#undef SLUICE_ASSIGN
};

#define SLUICE_WITH_INTEGERS(op)                                                                                       \
    template <int W, bool S, class T, sluice::if_integer<T> = 0> constexpr auto operator op(const ac_int<W, S> &a, T b) { \
        return a op sluice::as_ac_int<T>(b);                                                                           \
    }                                                                                                                  \
    template <int W, bool S, class T, sluice::if_integer<T> = 0> constexpr auto operator op(T a, const ac_int<W, S> &b) { \
        return sluice::as_ac_int<T>(a) op b;                                                                           \
    }
#define SLUICE_COMMON sluice::common_width(W1, S1, W2, S2)
// The operands are widened to `working` bits, and the result has `width`.
#define SLUICE_ARITHMETIC(op, working, width, sign)                                                                    \
    template <int W1, bool S1, int W2, bool S2> constexpr auto operator op(const ac_int<W1, S1> &a, const ac_int<W2, S2> &b) { \
        using wide = sluice::bits<(working), sign>;                                                                    \
        return ac_int<(width), sign>::wrapping(wide(a.value) op wide(b.value));                                        \
    }                                                                                                                  \
    SLUICE_WITH_INTEGERS(op)
#define SLUICE_COMPARISON(op)                                                                                          \
    template <int W1, bool S1, int W2, bool S2> constexpr bool operator op(const ac_int<W1, S1> &a, const ac_int<W2, S2> &b) { \
        using wide = sluice::bits<SLUICE_COMMON, S1 || S2>;                                                            \
        return wide(a.value) op wide(b.value);                                                                         \
    }                                                                                                                  \
    SLUICE_WITH_INTEGERS(op)
SLUICE_ARITHMETIC(+, SLUICE_COMMON + 1, SLUICE_COMMON + 1, S1 || S2)
SLUICE_ARITHMETIC(-, SLUICE_COMMON + 1, SLUICE_COMMON + 1, true)
SLUICE_ARITHMETIC(*, W1 + W2, W1 + W2, S1 || S2)
SLUICE_ARITHMETIC(/, SLUICE_COMMON + S2, W1 + S2, S1 || S2)
SLUICE_ARITHMETIC(&, SLUICE_COMMON, SLUICE_COMMON, S1 || S2)
SLUICE_ARITHMETIC(|, SLUICE_COMMON, SLUICE_COMMON, S1 || S2)
SLUICE_ARITHMETIC(^, SLUICE_COMMON, SLUICE_COMMON, S1 || S2)
template <int W1, bool S1, int W2, bool S2> constexpr auto operator%(const ac_int<W1, S1> &a, const ac_int<W2, S2> &b) {
    using wide = sluice::bits<SLUICE_COMMON + S2, S1 || S2>;
    constexpr int bound = W2 + (S1 && !S2);
    return ac_int<(W1 < bound ? W1 : bound), S1>::wrapping(wide(a.value) % wide(b.value));
}
SLUICE_WITH_INTEGERS(%)
SLUICE_COMPARISON(==) SLUICE_COMPARISON(!=) SLUICE_COMPARISON(<) SLUICE_COMPARISON(>) SLUICE_COMPARISON(<=) SLUICE_COMPARISON(>=)
#undef SLUICE_WITH_INTEGERS
#undef SLUICE_COMMON
#undef SLUICE_ARITHMETIC
#undef SLUICE_COMPARISON
