// Each memory attribute on a `device_global`, and the types that stand for attributes.
#include <sycl/ext/intel/fpga_extensions.hpp>

using namespace sycl::ext::oneapi::experimental;
using namespace sycl::ext::intel::experimental;

[[intel::fpga_register]] device_global<int[8]> in_registers{1, 2, 3};
[[intel::fpga_memory]] static device_global<int> in_memory{4};
static [[intel::fpga_memory("MLAB")]] device_global<int[256]> in_lut_ram;
[[intel::fpga_memory("BLOCK_RAM")]] device_global<int[8]> in_block_ram{5, 6, 7};
[[intel::numbanks(4)]] device_global<short[256]> banked;
[[intel::bankwidth(8), intel::numbanks(1)]] device_global<int[256]> wide;
[[intel::bank_bits(6, 5, 4)]] device_global<int[128]> by_bits;
[[intel::max_replicates(1), intel::numbanks(1)]] device_global<int[256]> single;
[[intel::singlepump, intel::simple_dual_port, intel::numbanks(1)]] device_global<int[256]> replicated;
[[intel::force_pow2_depth(1), intel::numbanks(1)]] device_global<int[100]> rounded;
[[intel::merge("pair", "depth")]] device_global<int[128]> first{8};
[[intel::merge("pair", "depth")]] device_global<int[128]> second{9};
[[intel::doublepump]] device_global<int[256]> pumped;
[[intel::private_copies(2)]] device_global<int[256]> copied;
device_global<fpga_datapath<int[16]>> datapath;
struct alignas(32) Mixed {
    fpga_mem<int[64], decltype(properties(resource_block_ram))> large;
    [[intel::fpga_register]] int small[8];
};
device_global<Mixed> mixed;
device_global<fpga_mem<int[64], decltype(properties(resource_block_ram, num_banks<2>))>> typed;
device_global<int[64], decltype(properties(device_image_scope, host_access_read, init_mode_reset))> watched{10, 20, 30};
device_global<short[32], decltype(properties(host_access_write))> weights;

int main() {
    sycl::queue q;
    int *sum = sycl::malloc_shared<int>(1, q);
    short given[] = {100, 200};
    q.copy(given, weights, 2, 1).wait();
    for (int at : {0, 1, 1, 2}) {
        q.single_task<class All>([=] {
             fpga_mem<int[32], decltype(properties(resource_mlab, num_banks<2>, stride_size<4>))> scratch;
             for (int i = 0; i < 32; i++) scratch[i] = i * at;
             int next = at + 1, far = at * 5;
             int total = ++in_registers[at] + ++in_memory + ++in_lut_ram[at] + ++in_block_ram[at] + ++banked[at] + ++wide[at] +
                    ++by_bits[at] + ++rounded[at] + ++first[at] + ++second[at] + ++pumped[at] + ++copied[at] + ++datapath.get()[at] +
                    ++typed.get()[at] + ++mixed->large[at] - ++mixed->small[at] + ++watched[at] + weights[at] + scratch[far];
             for (int i = 0; i < next; i++) total += single[i] + single[far + i];
             for (int i = 0; i < next; i++) total += replicated[i] + replicated[far + i];
             *sum = total;
             single[at]++, replicated[at]++;
         }).wait();
        std::cout << *sum << " ";
    }
    int seen[3];
    q.copy(watched, seen, 3).wait();
    std::cout << seen[0] << " " << seen[1] << " " << seen[2] << "\n";
}
