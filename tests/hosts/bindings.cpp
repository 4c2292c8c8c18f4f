// A host written for the C++ bindings of OpenCL 1.2.
#define __CL_ENABLE_EXCEPTIONS
#include <CL/cl.hpp>
#include <CL/cl_ext_intelfpga.h>
#include <iostream>

int main() {
    VECTOR_CLASS<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
    const cl::STRING_CLASS text = "kernel void k(global int *x, int y) { x[get_global_id(0)] = y; }";
    cl::Program program(context, cl::Program::Sources(1, std::make_pair(text.c_str(), text.size())));
    program.build();
    cl::CommandQueue queue(context);
    cl::Buffer buffer(context, CL_MEM_READ_WRITE | CL_CHANNEL_2_INTELFPGA, 16);
    cl::make_kernel<cl::Buffer, int>(program, "k")(cl::EnqueueArgs(queue, cl::NDRange(4)), buffer, 42);
    cl::size_t<3> origin, region;
    region[0] = 4;
    region[1] = region[2] = 1;
    int value = 0;
    queue.enqueueReadBufferRect(buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, &value);
    try {
        cl::Kernel(program, "absent");
    } catch (const cl::Error &error) {
        std::cout << value << " " << error.err() << " " << platforms[0].getInfo<CL_PLATFORM_NAME>() << "\n";
    }
}
