// Prints the cycles that each launch of a filter adds, and its last output.
#include <sycl/ext/intel/fpga_extensions.hpp>

using namespace sycl::ext::oneapi::experimental;
using namespace sycl::ext::intel::experimental;
using Averages = sycl::ext::intel::experimental::pipe<class AveragesId, float>;

device_global<float> last;

struct Filter {
    annotated_arg<float, decltype(properties(conduit, buffer_location<1>))> sample;
    auto get(properties_tag) { return properties{streaming_interface<>}; }
    void operator()() const { Averages::write(last = 0.5f * last + 0.5f * sample); }
};

int main() {
    constexpr int launches = 400;
    sycl::queue q{sycl::property::queue::in_order()};
    std::vector<sycl::event> events;
    for (int launch = 0; launch < launches; launch++) events.push_back(q.single_task(Filter{float(launch % 2 * 3)}));
    q.wait();
    using namespace sycl::info;
    double time = events.back().get_profiling_info<event_profiling::command_end>() -
                  events.front().get_profiling_info<event_profiling::command_start>();
    float average = 0;
    for (int launch = 0; launch < launches; launch++) average = Averages::read(q);
    std::cout << std::round(time * q.get_device().get_info<device::max_clock_frequency>() / 1000 / launches) << " " << average << "\n";
}
