// An ordinary host for board.aocx. Nothing in it knows where the kernels run.

#include "harness.h"

enum { N = 300 };

static cl_kernel load(const char *name) {
    static unsigned char bytes[1 << 20];
    const unsigned char *start = bytes;
    size_t length = fread(bytes, 1, sizeof bytes, fopen("board.aocx", "rb"));
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &length, &start, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return kernel_of(program, name);
}

static void vector_add(void) {
    cl_kernel kernel = load("add");
    cl_int x[N], y[N], sum[N];
    for (int i = 0; i < N; i++) x[i] = i * 1000003, y[i] = 7 - i * i;
    cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL),
                        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL), zeros(N)};
    for (int i = 0; i < 3; i++) OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    for (int round = 0; round < 2; round++) {
        size_t items = N;
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof sum, sum, 0, NULL, NULL));
        for (int i = 0; i < N; i++) EXPECT(sum[i], x[i] + y[i]);
        y[100] = -5;
        OK(clEnqueueWriteBuffer(queue, buffers[1], CL_TRUE, 100 * sizeof *y, sizeof *y, &y[100], 0, NULL, NULL));
    }
    printf("%d sums are right\n", N);
}

static int fills(cl_kernel kernel, cl_mem buffer, cl_int start, cl_int count) {
    cl_int values[] = {start, 255, count};
    cl_event event;
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int i = 0; i < 3; i++) OK(clSetKernelArg(kernel, i + 1, sizeof(cl_int), &values[i]));
    OK(clEnqueueTask(queue, kernel, 0, NULL, &event));
    return clWaitForEvents(1, &event) == CL_SUCCESS;
}

// After each failure the board must work again.
static void recovers(void) {
    cl_kernel kernel = load("fill");
    EXPECT(fills(kernel, zeros(64), 0, -1), 0);
    cl_mem buffer = zeros(64);
    EXPECT(fills(kernel, buffer, 1, 2), 1);
    EXPECT(peek(buffer, 0), 0x10000);
}

// A kernel's last write may still be on its way when it shows as done.
static void last_writes(void) {
    cl_kernel kernel = load("fill");
    cl_mem buffer = zeros(64);
    for (int count = 1; count < 200; count++) {
        EXPECT(fills(kernel, buffer, 0, count + 1), 1);
        EXPECT(peek(buffer, count / 4) >> count % 4 * 8 & 255, count);
    }
}

static void strays(void) { EXPECT(fills(load("fill"), zeros(64), 0x20000000, 100), 0); }

static void never_ends(void) { EXPECT(fills(load("fill"), zeros(64), 0, -1), 0); }

MAIN(SCENARIO(vector_add), SCENARIO(recovers), SCENARIO(last_writes), SCENARIO(strays), SCENARIO(never_ends))
