/* Older hosts expect the vendor's extensions here. */
#pragma GCC system_header

#include_next <CL/cl_ext.h>
#include <CL/cl_ext_intelfpga.h>
