// Buffers, shared memory, functors, ranges and pipes. Prints each result.
#include <sycl/ext/intel/fpga_extensions.hpp>
#include <sycl/sycl.hpp>

#define FACTOR 4
using namespace sycl;

struct Sample {
    short key;
    float value;
};
using Samples = ext::intel::pipe<class SamplesId, Sample, 4>;
using Requests = ext::intel::experimental::pipe<class RequestsId, int>;
using Replies = ext::intel::experimental::pipe<class RepliesId, int>;

struct Sum {
    float *total;
    int count;
    [[intel::kernel_args_restrict]] void operator()() const {
        float sum = 0;
        for (int i = 0; i < count; i++) {
            Sample sample = Samples::read();
            sum += sample.key * std::sqrt(sample.value);
        }
        *total = sum;
    }
};

int main() {
    queue q(ext::intel::fpga_selector_v, property::queue::enable_profiling{});
    std::vector<int> in(16), out(16);
    for (int i = 0; i < 16; i++) in[i] = i;
    {
        buffer from(in), to(out);
        std::array<int, 4> weights{1, 10, 100, 1000};
        event scaled = q.submit([&](handler &h) {
            accessor a(from, h, read_only);
            accessor b(to, h, write_only, no_init);
            h.single_task<class Scale>([=]() [[intel::kernel_args_restrict]] {
#pragma unroll FACTOR
                [[intel::ivdep(b)]] for (int i = 0; i < 16; i++) b[i] = a[i] * weights[a[i] % 4];
            });
        });
        q.submit([&](handler &h) {
            accessor b(to, h);
            h.parallel_for(range(16), [=](id<1> i) { b[i] += 1; });
        });
        auto start = scaled.get_profiling_info<info::event_profiling::command_start>();
        std::cout << (scaled.get_profiling_info<info::event_profiling::command_end>() > start) << "\n";
    }
    std::cout << out[5] << " " << out[15] << "\n";

    float *totals = malloc_shared<float>(4, q);
    q.single_task(Sum{totals + 3, 10});
    q.single_task<class Produce>([] {
        [[intel::initiation_interval(3)]] for (short i = 0; i < 10; i++) Samples::write({i, float(i * i)});
    });
    q.wait();
    std::cout << totals[3] << "\n";
    free(totals, q);

    for (int i = 0; i < 300; i++) Requests::write(q, i);
    q.single_task<class Double>([] {
         for (int i = 0; i < 300; i++) Replies::write(2 * Requests::read());
     }).wait();
    int sum = 0;
    for (int i = 0; i < 300; i++) sum += Replies::read(q);
    std::cout << sum << "\n";
}
