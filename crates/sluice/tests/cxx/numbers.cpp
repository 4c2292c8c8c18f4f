// The widths of results, then values that a kernel computes.
#include <sycl/ext/intel/ac_types/ac_fixed.hpp>
#include <sycl/sycl.hpp>

static_assert(std::is_same_v<decltype(ac_int<7>() + ac_int<7, false>()), ac_int<9>>);
static_assert(std::is_same_v<decltype(ac_int<7>() * ac_int<3, false>()), ac_int<10>>);
static_assert(std::is_same_v<decltype(ac_fixed<8, 3>() + ac_fixed<6, 4>()), ac_fixed<10, 5>>);
static_assert(ac_int<1>(1) == -1 && (ac_int<8>(-8) << -2) == -2 && (ac_int<8, false>(200) >> 9) == 0);
static_assert(ac_fixed<4, 3>(-1.25) == -1.5 && ac_fixed<4, 3, true, AC_RND>(-1.25) == -1.0);
static_assert(ac_fixed<4, 3, true, AC_RND_CONV>(1.25) == 1.0 && ac_fixed<4, 3, true, AC_TRN, AC_SAT>(9) == 3.5);

int main() {
    sycl::queue q;
    auto *wide = sycl::malloc_shared<ac_int<80>>(2, q);
    auto *fixed = sycl::malloc_shared<ac_fixed<8, 4, true, AC_RND, AC_SAT>>(2, q);
    ac_int<40> a = -500000000000;
    ac_fixed<10, 4> x = 1.75;
    q.single_task([=] {
         wide[0] = a * a;
         wide[1] = 0;
         wide[1].set_slc(4, a.slc<4>(12));
         fixed[0] = x * x + 1;
         fixed[1] = x * 100;
     }).wait();
    std::cout << wide[0] << " " << wide[1] << " " << fixed[0] << " " << fixed[1] << "\n";
}
