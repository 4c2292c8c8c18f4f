/* Runs filter.cl, whose .aocx is on standard input. */
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
    static unsigned char image[1 << 20];
    const unsigned char *start = image;
    size_t bytes = fread(image, 1, sizeof image, stdin);
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &bytes, &start, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernels[] = {clCreateKernel(program, "filter", NULL), clCreateKernel(program, "drain", NULL)};
    float samples[] = {8, 4, 8, 1};
    for (int launch = 0; launch < 8; launch++) {
        clSetKernelArg(kernels[launch % 2], 0, sizeof(float), &samples[launch / 2]);
        clEnqueueTask(queue, kernels[launch % 2], 0, NULL, NULL);
    }
    return clFinish(queue) != CL_SUCCESS;
}
