// Adds two vectors on the first OpenCL device, checks the sums and prints the kernel's cycles.

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100000, MAX_BINARY = 1 << 24 };

static float x[N], y[N], sum[N];
static unsigned char binary[MAX_BINARY];

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", what, status);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: host vector_add.aocx\n");
        return 2;
    }
    const size_t size = fread(binary, 1, sizeof binary, file), items = N;
    const unsigned char *bytes = binary;
    for (int i = 0; i < N; i++) {
        x[i] = 0.1f * i;
        y[i] = 1.0f / (i + 1);
    }

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    check(status, "loading the program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "vector_add", NULL);

    float *arrays[] = {x, y, sum};
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, arrays[i], NULL);
        check(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]), "setting an argument");
    }
    cl_event event;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event), "launching");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL), "reading the sums");

    int wrong = 0;
    for (int i = 0; i < N; i++)
        wrong += sum[i] != x[i] + y[i];
    cl_ulong start, end;
    cl_uint mhz;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof mhz, &mhz, NULL);
    printf("%d sums, %d wrong, in %.0f cycles at %u MHz\n", N, wrong, (end - start) * mhz / 1000.0, mhz);
    return wrong != 0;
}
