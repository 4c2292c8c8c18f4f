// Times SYCL, in milliseconds of processor time.
#include <cstdio>
#include <ctime>
#include <sycl/sycl.hpp>
#include <vector>

constexpr size_t large = 1 << 20, transfer = 64 << 20;

static void lap(const char *name) {
    static clock_t last;
    std::printf("%s: %.0f\n", name, (std::clock() - last) * 1e3 / CLOCKS_PER_SEC);
    last = std::clock();
}

int main() {
    sycl::queue queue;
    int *x = sycl::malloc_device<int>(transfer / sizeof(int), queue);
    auto bump = [&](size_t items) {
        queue.parallel_for<class Bump>(sycl::range<1>(items), [=](sycl::id<1> at) { x[at] += 1; }).wait();
    };
    bump(1);
    lap("Start-up, to the end of a launch");
    std::vector<int> data(transfer / sizeof(int));
    queue.memcpy(x, data.data(), transfer).wait();
    queue.memcpy(data.data(), x, transfer).wait();
    lap("Transfer of 64 MB, there and back");
    for (int i = 0; i < 1000; i++) queue.memcpy(data.data(), x, 4).wait();
    lap("Transfers of 4 bytes, 1,000");
    for (int i = 0; i < 1000; i++) bump(1);
    lap("Launches of one item, 1,000");
    bump(large);
    lap("Launch of 1,048,576 items");
    queue.memcpy(data.data(), x, large * sizeof(int)).wait();
    return data[0] != 1001 || data[large - 1] != 1;
}
