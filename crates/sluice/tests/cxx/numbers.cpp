// The widths of results, then values that a kernel computes.
#include <sycl/ext/intel/ac_types/ac_complex.hpp>
#include <sycl/ext/intel/ac_types/ac_fixed_math.hpp>
#include <sycl/sycl.hpp>

static_assert(std::is_same_v<decltype(ac_int<7>() + ac_int<7, false>()), ac_int<9>>);
static_assert(std::is_same_v<decltype(ac_int<7>() * ac_int<3, false>()), ac_int<10>>);
static_assert(std::is_same_v<decltype(ac_fixed<8, 3>() + ac_fixed<6, 4>()), ac_fixed<10, 5>>);
static_assert(ac_int<1>(1) == -1 && (ac_int<8>(-8) << -2) == -2 && (ac_int<8, false>(200) >> 9) == 0);
static_assert(ac_fixed<4, 3>(-1.25) == -1.5 && ac_fixed<4, 3, true, AC_RND>(-1.25) == -1.0);
static_assert(ac_fixed<4, 3, true, AC_RND_CONV>(1.25) == 1.0 && ac_fixed<4, 3, true, AC_TRN, AC_SAT>(9) == 3.5);
static_assert(std::is_same_v<decltype(ac_complex<ac_int<4>>() * ac_complex<ac_int<4>>()), ac_complex<ac_int<9>>>);
static_assert(ac_complex<float>(5, 10) / ac_complex<float>(1, 2) == 5.0f && 2 - ac_complex<int>(1, 3).conj() == ac_complex<int>(1, 3));

// The greatest error of any function for any argument, in units of its result's last place.
double worst_error() {
    double worst = 0;
    for (int units = 1; units < 512; units++) {
        auto x = ac_fixed<10, 3>::of_units(units);
        auto check = [&](auto found, double right) { worst = std::max(worst, std::abs(found.to_double() - right) * 128); };
        double v = x.to_double();
        check(sqrt_fixed(x), std::sqrt(v)), check(sin_fixed(-x), std::sin(-v)), check(cos_fixed(x), std::cos(v));
        check(sinpi_fixed(x), std::sin(M_PI * v)), check(cospi_fixed(x), std::cos(M_PI * v)), check(log_fixed(x), std::log(v));
        check(exp_fixed(x), std::exp(v)), check(reciprocal_fixed(x), 1 / v), check(reciprocal_sqrt_fixed(x), 1 / std::sqrt(v));
    }
    return worst;
}

int main() {
    sycl::queue q;
    auto *wide = sycl::malloc_shared<ac_int<80>>(2, q);
    auto *fixed = sycl::malloc_shared<ac_fixed<8, 4, true, AC_RND, AC_SAT>>(3, q);
    auto *product = sycl::malloc_shared<ac_complex<ac_int<9>>>(1, q);
    ac_complex<ac_int<4>> z(3, -7);
    ac_int<40> a = -500000000000;
    ac_fixed<10, 4> x = 1.75;
    q.single_task([=] {
         wide[0] = a * a;
         wide[1] = 0;
         wide[1].set_slc(4, a.slc<4>(12));
         fixed[0] = x * x + 1;
         fixed[1] = x * 100;
         fixed[2] = sqrt_fixed(x) + cos_fixed(x);
         *product = z * z;
     }).wait();
    std::cout << wide[0] << " " << wide[1] << " " << fixed[0] << " " << fixed[1] << "\n";
    std::cout << fixed[2] << " " << *product << " " << (worst_error() < 1) << "\n";
}
