// The C++ bindings of OpenCL 1.2, on top of the current ones. They need C++11.
#ifndef SLUICE_CL_HPP
#define SLUICE_CL_HPP
#pragma GCC system_header

#ifdef __CL_ENABLE_EXCEPTIONS
#ifndef CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_ENABLE_EXCEPTIONS
#endif
// Hidden from opencl.hpp, which would print that it is deprecated.
#pragma push_macro("__CL_ENABLE_EXCEPTIONS")
#undef __CL_ENABLE_EXCEPTIONS
#endif

#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#endif
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_PROGRAM_CONSTRUCTION_FROM_ARRAY_COMPATIBILITY
#define CL_HPP_ENABLE_SIZE_T_COMPATIBILITY

#include <CL/opencl.hpp>
#pragma pop_macro("__CL_ENABLE_EXCEPTIONS")

#define VECTOR_CLASS std::vector

namespace cl {
typedef std::string STRING_CLASS;
using compatibility::make_kernel;
}

#endif
