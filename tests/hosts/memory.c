/* Buffers, mappings and shared virtual memory. */
#include "harness.h"

static void mapping(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(64);
    cl_int error, *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 16, 8, 0, NULL, NULL, &error);
    OK(error);
    view[1] = 41;
    EXPECT(clEnqueueUnmapMemObject(queue, buffer, view + 1, 0, NULL, NULL), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    launch(kernel, buffer, 64, NULL);
    EXPECT(peek(buffer, 5), 42);
}

static void CL_CALLBACK count_destruction(cl_mem buffer, void *count) {
    (void)buffer;
    ++*(int *)count;
}

static void host_pointer(void) {
    cl_int data[64] = {0}, destroyed = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof data, data, NULL);
    cl_kernel kernel = build(INCREMENT);
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destroyed));
    data[3] = 6;
    launch(kernel, buffer, 64, NULL);
    cl_int *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 12, 4, 0, NULL, NULL, NULL);
    EXPECT(view == data + 3 && *view == 7, 1);
    *view = 20;
    OK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    launch(kernel, buffer, 64, NULL);
    OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    OK(clReleaseMemObject(buffer));
    EXPECT(destroyed, 0);
    OK(clFinish(queue));
    EXPECT(data[3] * 100 + data[63] * 10 + destroyed, 2121);
}

static void sub_buffers(void) {
    cl_mem whole = zeros(96);
    cl_buffer_region middle = {128, 128}, askew = {100, 128};
    cl_int error;
    clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &askew, &error);
    EXPECT(error, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &middle, NULL);
    launch(build(INCREMENT), part, 32, NULL);
    for (int at = 0; at < 96; at++) EXPECT(peek(whole, at), at / 32 == 1);
    EXPECT(clEnqueueCopyBuffer(queue, whole, part, 120, 0, 16, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
}

static void rectangles(void) {
    cl_int block[2][3] = {{1, 2, 3}, {4, 5, 6}}, back[2][3];
    cl_mem grid = zeros(64);
    size_t corner[3] = {0, 0, 0}, left[3] = {4, 1, 0}, near[3] = {12, 2, 0}, right[3] = {16, 1, 0}, size[3] = {12, 2, 1};
    size_t low[3] = {0, 7, 0};
    OK(clEnqueueWriteBufferRect(queue, grid, CL_TRUE, left, corner, size, 32, 0, 0, 0, block, 0, NULL, NULL));
    EXPECT(peek(grid, 2 * 8 + 3), 6);
    EXPECT(clEnqueueCopyBufferRect(queue, grid, grid, left, near, size, 32, 0, 32, 0, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    EXPECT(clEnqueueCopyBufferRect(queue, grid, grid, left, low, size, 32, 0, 32, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    OK(clEnqueueCopyBufferRect(queue, grid, grid, left, right, size, 32, 0, 32, 0, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, grid, CL_TRUE, right, corner, size, 32, 0, 0, 0, back, 0, NULL, NULL));
    EXPECT(memcmp(block, back, sizeof back), 0);
}

static void shared_memory(void) {
    cl_int *data = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0), seven = 7, copy[64];
    cl_kernel kernel = build(INCREMENT);
    size_t items = 32;
    OK(clEnqueueSVMMemFill(queue, data, &seven, 4, 256, 0, NULL, NULL));
    EXPECT(clSetKernelArgSVMPointer(kernel, 0, copy), CL_INVALID_ARG_VALUE);
    OK(clSetKernelArgSVMPointer(kernel, 0, data + 32));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, data, 256, 0, NULL, NULL));
    EXPECT(data[31] * 10 + data[32], 78);
    OK(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, copy, data, 256, 0, NULL, NULL));
    EXPECT(copy[63], 8);
    clSVMFree(context, data);
    EXPECT(clSetKernelArgSVMPointer(kernel, 0, data), CL_INVALID_ARG_VALUE);
}

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static void unified_memory(void) {
    cl_int *data = EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, 4, 64, NULL), copy = 0;
    cl_kernel kernel = build(INCREMENT);
    *data = 4;
    OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, data));
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, &copy, data, 4, 0, NULL, NULL));
    EXPECT(copy, 5);
    OK(EXTENSION(clMemFreeINTEL)(context, data));
    EXPECT(EXTENSION(clMemFreeINTEL)(context, data), CL_INVALID_VALUE);
}

/* On a board with two banks. A mapping shows where a buffer lies. */
static void banks(void) {
    cl_ulong total;
    OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof total, &total, NULL));
    cl_mem_flags flags[3] = {CL_CHANNEL_1_INTELFPGA, CL_MEM_BANK_2_ALTERA, CL_CHANNEL_3_INTELFPGA};
    char *places[3];
    for (int at = 0; at < 3; at++) {
        cl_mem buffer = clCreateBuffer(context, flags[at], 64, NULL, NULL);
        places[at] = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
    }
    EXPECT(places[1] - places[0], total / 2 - 1024);
    EXPECT(places[2] - places[0], 1024);
}

static void large_local_argument(void) {
    cl_kernel kernel = build("kernel void k(global int *x, local int *t, int n) {"
                             "  for (int i = 0; i < n; i++) t[i] = i;"
                             "  x[0] = t[n - 1] + t[x[0]]; }");
    cl_mem buffer = zeros(1);
    cl_int count = 10000;
    OK(clSetKernelArg(kernel, 1, count * sizeof count, NULL));
    OK(clSetKernelArg(kernel, 2, sizeof count, &count));
    launch(kernel, buffer, 1, NULL);
    launch(kernel, buffer, 1, NULL);
    EXPECT(peek(buffer, 0), 2 * 9999);
}

MAIN(SCENARIO(mapping), SCENARIO(host_pointer), SCENARIO(sub_buffers), SCENARIO(rectangles), SCENARIO(shared_memory),
     SCENARIO(unified_memory), SCENARIO(banks), SCENARIO(large_local_argument))
