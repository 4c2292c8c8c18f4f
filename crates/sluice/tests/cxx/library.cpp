// Local memory, atomics, parts of buffers, host pipes with padding, and a kernel that runs while the host sleeps.
#include <numeric>
#include <sycl/ext/intel/fpga_extensions.hpp>
#include <thread>

using namespace sycl;
struct Padded {
    char small;
    long large;
};
using In = ext::intel::experimental::pipe<class InId, Padded>;
using Out = ext::intel::experimental::pipe<class OutId, Padded>;
using FromBoard = ext::intel::kernel_readable_io_pipe<struct Port0, short>;
struct Port0 {
    static constexpr unsigned id = 0;
};

int main() {
    queue q;
    std::vector<int> values(64);
    std::iota(values.begin(), values.end(), 0);
    int *totals = malloc_shared<int>(3, q);
    totals[0] = totals[1] = totals[2] = 0;
    {
        buffer all(values);
        buffer upper(all, id<1>(32), range<1>(32));
        accessor later(upper);
        q.submit([&](handler &group) {
            group.require(later);
            local_accessor<int> tile(8, group);
            group.parallel_for<class Reverse>(nd_range<1>(32, 8), [=](nd_item<1> item) {
                tile[item.get_local_id(0)] = later[item.get_global_id(0)];
                group_barrier(item.get_group());
                later[item.get_global_id(0)] = tile[7 - item.get_local_id(0)];
                atomic_ref<int, memory_order::relaxed, memory_scope::device>(totals[0]) += tile[0];
            });
        });
        q.submit([&](handler &group) {
            accessor part(all, group, range<1>(2), id<1>(3), write_only);
            group.single_task<class Part>([=] { part[1] = -int(part.size()); });
        });
    }
    std::cout << values[4] << " " << values[32] << " " << values[63] << " " << totals[0] << "\n";

    q.single_task<class Echo>([=] {
        for (Padded next; (next = In::read()).small;) Out::write({char(next.small + 1), next.large << 33});
    });
    for (char small : {1, 5}) {
        In::write(q, {small, 3});
        Padded answer = Out::read(q);
        std::cout << int(answer.small) << " " << answer.large << "\n";
    }
    In::write(q, {});

    q.single_task<class Board>([=] { totals[1] = FromBoard::read(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::cout << totals[1] << "\n";
    q.wait();
}
