// Times the C API, in milliseconds of processor time.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LARGE = 1 << 20, TRANSFER = 64 << 20 };

static void lap(const char *name) {
  static clock_t last;
  printf("%s: %.0f\n", name, (clock() - last) * 1e3 / CLOCKS_PER_SEC);
  last = clock();
}

int main(void) {
  const char *source = "kernel void bump(global int *x) { x[get_global_id(0)] += 1; }";
  const size_t one = 1, large = LARGE;
  cl_platform_id platform;
  cl_device_id device;
  int *data = calloc(TRANSFER, 1);
  assert(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  assert(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "bump", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, TRANSFER, NULL, NULL);
  assert(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL) && !clFinish(queue));
  lap("Start-up, to the end of a launch");
  assert(!clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, TRANSFER, data, 0, NULL, NULL));
  assert(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, TRANSFER, data, 0, NULL, NULL));
  lap("Transfer of 64 MB, there and back");
  for (int i = 0; i < 1000; i++) assert(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, 0, NULL, NULL));
  lap("Transfers of 4 bytes, 1,000");
  for (int i = 0; i < 1000; i++)
    assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL) && !clFinish(queue));
  lap("Launches of one item, 1,000");
  assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &large, NULL, 0, NULL, NULL) && !clFinish(queue));
  lap("Launch of 1,048,576 items");
  assert(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, LARGE * sizeof *data, data, 0, NULL, NULL));
  return data[0] != 1001 || data[LARGE - 1] != 1;
}
