#include <sycl/ext/intel/fpga_extensions.hpp>
#include <sycl/sycl.hpp>

using sycl::ext::oneapi::experimental::device_global;
using Averages = sycl::ext::intel::pipe<class AveragesId, float, 4>;

[[intel::fpga_register, intel::private_copies(2)]] static device_global<float> last;
[[intel::fpga_memory("BLOCK_RAM"), intel::numbanks(2)]] device_global<int[64]> seen;
device_global<int> step{3};

int main() {
    sycl::queue q;
    float *average = sycl::malloc_shared<float>(2, q);
    for (float sample : {8, 4, 8, 1}) {
        q.single_task<class Filter>([=] {
            last = 0.5f * last + 0.5f * sample;
            Averages::write(last);
        });
        q.single_task<class Drain>([=] {
             average[0] = Averages::read();
             average[1] = seen[int(sample)] += step;
         }).wait();
        std::cout << average[0] << " " << average[1] << "\n";
        int next = 5;
        q.copy(&next, step).wait();
    }
}
