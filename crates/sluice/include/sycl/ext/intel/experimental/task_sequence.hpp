// A function that runs beside the kernel that calls it.
#pragma once
#pragma GCC system_header

#include <sluice/task.hpp>
#include <sycl/ext/intel/fpga_extensions.hpp>

namespace sycl::ext::intel::experimental {
template <auto &Function, class Properties = oneapi::experimental::empty_properties_t>
struct task_sequence : sluice::task<&Function, Properties::template number<invocation_capacity_key>(sluice::usual_task_capacity),
                                    Properties::template number<response_capacity_key>(sluice::usual_task_capacity)> {
    task_sequence() { Properties::warn(); }
};
} // namespace sycl::ext::intel::experimental
