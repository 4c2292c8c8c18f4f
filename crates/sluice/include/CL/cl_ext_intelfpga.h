/* The host extensions of Intel's and Altera's FPGA runtimes, as Sluice provides them. */
#ifndef SLUICE_CL_EXT_INTELFPGA_H
#define SLUICE_CL_EXT_INTELFPGA_H
#pragma GCC system_header

#include <CL/cl.h>
#include <CL/cl_ext.h>

/* Flags of clCreateBuffer: a number, not a bit each, that hints at a bank of global memory. */
#define CL_CHANNEL_AUTO_INTELFPGA (0 << 16)
#define CL_CHANNEL_1_INTELFPGA (1 << 16)
#define CL_CHANNEL_2_INTELFPGA (2 << 16)
#define CL_CHANNEL_3_INTELFPGA (3 << 16)
#define CL_CHANNEL_4_INTELFPGA (4 << 16)
#define CL_CHANNEL_5_INTELFPGA (5 << 16)
#define CL_CHANNEL_6_INTELFPGA (6 << 16)
#define CL_CHANNEL_7_INTELFPGA (7 << 16)
#define CL_MEM_HETEROGENEOUS_INTELFPGA (1 << 19)

/* Altera's own values clash with flags of OpenCL 1.2, so only the names are kept. */
#define CL_MEM_BANK_AUTO_ALTERA CL_CHANNEL_AUTO_INTELFPGA
#define CL_MEM_BANK_1_ALTERA CL_CHANNEL_1_INTELFPGA
#define CL_MEM_BANK_2_ALTERA CL_CHANNEL_2_INTELFPGA
#define CL_MEM_BANK_3_ALTERA CL_CHANNEL_3_INTELFPGA
#define CL_MEM_BANK_4_ALTERA CL_CHANNEL_4_INTELFPGA
#define CL_MEM_BANK_5_ALTERA CL_CHANNEL_5_INTELFPGA
#define CL_MEM_BANK_6_ALTERA CL_CHANNEL_6_INTELFPGA
#define CL_MEM_BANK_7_ALTERA CL_CHANNEL_7_INTELFPGA
#define CL_MEM_HETEROGENEOUS_ALTERA CL_MEM_HETEROGENEOUS_INTELFPGA

/* Properties of a context, and a query of a device. */
#define CL_CONTEXT_COMPILER_MODE_INTELFPGA 0x40F0
#define CL_CONTEXT_PROGRAM_EXE_LIBRARY_ROOT_INTELFPGA 0x40F1
#define CL_CONTEXT_OFFLINE_DEVICE_INTELFPGA 0x40F2
#define CL_DEVICE_CORE_TEMPERATURE_INTELFPGA 0x40F3
#define CL_CONTEXT_COMPILER_MODE_ALTERA 0x40F0
#define CL_CONTEXT_PROGRAM_EXE_LIBRARY_ROOT_ALTERA 0x40F1
#define CL_CONTEXT_OFFLINE_DEVICE_ALTERA 0x40F2
#define CL_DEVICE_CORE_TEMPERATURE_ALTERA 0x40F3

#ifndef CL_MEM_CHANNEL_INTEL
#define CL_MEM_CHANNEL_INTEL 0x4213
#endif
#define CL_PIPE_FULL (-1111)
#define CL_PIPE_EMPTY (-1112)

/* The vendor's library exports these calls. The OpenCL loader does not, so each looks its entry up. */
#define SLUICE_EXTENSION(result, name, failure, parameters, arguments)    \
    typedef result(CL_API_CALL *name##_fn) parameters;                    \
    static __inline__ result name parameters {                            \
        name##_fn call = (name##_fn)clGetExtensionFunctionAddress(#name); \
        return call ? call arguments : failure;                           \
    }

SLUICE_EXTENSION(cl_int, clGetProfileInfoIntelFPGA, CL_INVALID_OPERATION, (cl_event event), (event))
SLUICE_EXTENSION(cl_int, clGetProfileDataDeviceIntelFPGA, CL_INVALID_OPERATION,
                 (cl_device_id device, cl_program program, cl_bool enqueued, cl_bool autorun, cl_bool clear,
                  size_t size, void *value, size_t *size_out, cl_int *error),
                 (device, program, enqueued, autorun, clear, size, value, size_out, error))
SLUICE_EXTENSION(cl_int, clReadPipeIntelFPGA, CL_INVALID_OPERATION, (cl_mem pipe, void *packet), (pipe, packet))
SLUICE_EXTENSION(cl_int, clWritePipeIntelFPGA, CL_INVALID_OPERATION, (cl_mem pipe, void *packet), (pipe, packet))
SLUICE_EXTENSION(void *, clMapHostPipeIntelFPGA, 0,
                 (cl_mem pipe, cl_map_flags flags, size_t wanted, size_t *mapped, cl_int *error),
                 (pipe, flags, wanted, mapped, error))
SLUICE_EXTENSION(cl_int, clUnmapHostPipeIntelFPGA, CL_INVALID_OPERATION,
                 (cl_mem pipe, void *pointer, size_t size, size_t *unmapped), (pipe, pointer, size, unmapped))
#undef SLUICE_EXTENSION

#define clGetProfileInfoAltera clGetProfileInfoIntelFPGA

#endif
