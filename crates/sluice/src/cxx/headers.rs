//! The SYCL and HLS headers, which the executable carries.

/// The source of the host's library.
pub const LIBRARY: &str = "sluice/library.cpp";

macro_rules! headers {
    ($($name:literal $(= $same:literal)?,)*) => { &[$(($name, headers!(text $name $($same)?))),*] };
    (text $name:literal) => { include_bytes!(concat!("../../include/", $name)) };
    (text $name:literal $same:literal) => { concat!("#include <", $same, ">\n").as_bytes() };
}

/// A name after `=` is the header that this one stands for.
pub const HEADERS: &[(&str, &[u8])] = headers![
    "CL/sycl.hpp" = "sycl/sycl.hpp",
    "CL/sycl/INTEL/fpga_extensions.hpp" = "sycl/ext/intel/fpga_extensions.hpp",
    "HLS/ac_complex.h" = "sluice/ac_complex.hpp",
    "HLS/ac_fixed_math.h" = "sluice/ac_fixed_math.hpp",
    "HLS/extendedmath.h" = "math.h",
    "HLS/ac_fixed.h" = "sluice/ac_fixed.hpp",
    "HLS/ac_int.h" = "sluice/ac_int.hpp",
    "HLS/hls.h",
    "HLS/math.h" = "math.h",
    "HLS/stdio.h" = "stdio.h",
    "sluice/ac_complex.hpp",
    "sluice/ac_fixed.hpp",
    "sluice/ac_fixed_math.hpp",
    "sluice/ac_int.hpp",
    "sluice/annotated.hpp",
    "sluice/atomic.hpp",
    "sluice/buffer.hpp",
    "sluice/channel.hpp",
    "sluice/component.hpp",
    "sluice/device.hpp",
    "sluice/ihc.hpp",
    "sluice/library.cpp",
    "sluice/library.hpp",
    "sluice/properties.hpp",
    "sluice/queue.hpp",
    "sluice/range.hpp",
    "sluice/state.hpp",
    "sluice/task.hpp",
    "sycl/ext/altera/ac_types/ac_complex.hpp" = "sluice/ac_complex.hpp",
    "sycl/ext/altera/ac_types/ac_fixed.hpp" = "sluice/ac_fixed.hpp",
    "sycl/ext/altera/ac_types/ac_fixed_math.hpp" = "sluice/ac_fixed_math.hpp",
    "sycl/ext/altera/ac_types/ac_int.hpp" = "sluice/ac_int.hpp",
    "sycl/ext/altera/experimental/task_sequence.hpp" = "sycl/ext/intel/experimental/task_sequence.hpp",
    "sycl/ext/altera/fpga_extensions.hpp" = "sycl/ext/intel/fpga_extensions.hpp",
    "sycl/ext/intel/ac_types/ac_complex.hpp" = "sluice/ac_complex.hpp",
    "sycl/ext/intel/ac_types/ac_fixed_math.hpp" = "sluice/ac_fixed_math.hpp",
    "sycl/ext/intel/ac_types/ac_fixed.hpp" = "sluice/ac_fixed.hpp",
    "sycl/ext/intel/ac_types/ac_int.hpp" = "sluice/ac_int.hpp",
    "sycl/ext/intel/experimental/pipes.hpp" = "sycl/ext/intel/fpga_extensions.hpp",
    "sycl/ext/intel/experimental/task_sequence.hpp",
    "sycl/ext/intel/fpga_extensions.hpp",
    "sycl/ext/intel/prototype/pipes_ext.hpp" = "sycl/ext/intel/fpga_extensions.hpp",
    "sycl/sycl.hpp",
];
