/* The vendor's makefiles look for this file under INTELFPGAOCLSDKROOT. */
#pragma GCC system_header

#include_next <CL/opencl.h>
