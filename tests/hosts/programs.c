/* Programs, wrong calls and kernels that fail. */
#include "harness.h"

static cl_program compile(const char *source) {
    cl_program program = from_source(source), header = from_source("typedef struct { int a, b; } pair;\n"
                                                                   "inline int twice(int x) { return 2 * x; }\n"
                                                                   "int sum(pair p);\n");
    const char *name = "lib/pair.h";
    OK(clCompileProgram(program, 0, NULL, "-cl-kernel-arg-info", 1, &header, &name, NULL, NULL));
    return program;
}

static void linking(void) {
    cl_program parts[3] = {
        compile("#include \"lib/pair.h\"\nstatic int own(void) { return 1; }\n"
                "kernel void k(global int *restrict x) { pair p = {own(), twice(10)}; *x = sum(p); }"),
        compile("#include \"lib/pair.h\"\nstatic int own(void) { return 300; }\n"
                "int sum(pair p) { return twice(p.a) + p.b + own(); }")};
    cl_int error;
    parts[2] = parts[1] = clLinkProgram(context, 0, NULL, "-create-library", 1, parts + 1, NULL, NULL, &error);
    OK(error);
    cl_kernel kernel = kernel_of(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL), "k");
    cl_mem buffer = zeros(1);
    launch(kernel, buffer, 1, NULL);
    EXPECT(peek(buffer, 0), 322);
    cl_kernel_arg_type_qualifier qualifier;
    OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifier, &qualifier, NULL));
    EXPECT(qualifier, CL_KERNEL_ARG_TYPE_RESTRICT);
    for (cl_uint count = 1; count <= 3; count += 2) {
        char log[1000];
        cl_program failed = clLinkProgram(context, 0, NULL, "", count, parts, NULL, NULL, &error);
        EXPECT(error, CL_LINK_PROGRAM_FAILURE);
        OK(clGetProgramBuildInfo(failed, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
        EXPECT(strstr(log, "sum") != NULL, 1);
    }
}

static void wrong_calls(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(4), gone = zeros(4);
    cl_int error, word;
    size_t ten = 10, three = 3, length = 9;
    const unsigned char *junk = (const unsigned char *)"\177ELF junk";
    OK(clReleaseMemObject(gone));
    EXPECT(clReleaseMemObject(gone), CL_INVALID_MEM_OBJECT);
    EXPECT(clSetKernelArg(kernel, 0, sizeof gone, &gone), CL_INVALID_MEM_OBJECT);
    EXPECT(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    EXPECT(clSetKernelArg(kernel, 1, sizeof buffer, &buffer), CL_INVALID_ARG_INDEX);
    EXPECT(clSetKernelArg(kernel, 0, 4, &buffer), CL_INVALID_ARG_SIZE);
    EXPECT(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    EXPECT(clEnqueueTask(queue, NULL, 0, NULL, NULL), CL_INVALID_KERNEL);
    EXPECT(clEnqueueTask((cl_command_queue)buffer, kernel, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    EXPECT(clRetainProgram((cl_program)kernel), CL_INVALID_PROGRAM);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, &ten, NULL, 0, NULL, NULL), CL_INVALID_WORK_DIMENSION);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &ten, &three, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, (size_t)-2, 4, &word, 0, NULL, NULL), CL_INVALID_VALUE);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, NULL, 0, NULL, NULL), CL_INVALID_VALUE);
    EXPECT(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&buffer, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT(clCreateBuffer(context, 0, (size_t)1 << 50, NULL, &error) || error != CL_INVALID_BUFFER_SIZE, 0);
    EXPECT(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &error) || error != CL_INVALID_OPERATION, 0);
    EXPECT(clCreateProgramWithBinary(context, 1, &device, &length, &junk, NULL, &error) || error != CL_INVALID_BINARY, 0);
    EXPECT(clBuildProgram(from_source("kernel void k( {}"), 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    EXPECT(clBuildProgram(from_source(INCREMENT), 0, NULL, "-what", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
}

static void out_of_bounds(void) {
    cl_kernel kernel = build("kernel void k(global int *x) {\n\n x[get_global_id(0)] = 1;\n}");
    cl_mem small = zeros(4), next = zeros(400);
    launch(kernel, small, 400, NULL);
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
    EXPECT(peek(next, 0), 0);
    launch(kernel, next, 400, NULL);
    EXPECT(peek(next, 399), 1);
}

static void printing(void) {
    cl_kernel kernel = build("kernel void k(global int *x) { printf(\"item %d of %s\\n\", (int)get_global_id(0), \"k\"); }");
    cl_uint count;
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    printf("%u argument\n", count);
    launch(kernel, zeros(1), 2, NULL);
    OK(clFinish(queue));
    printf("done\n");
}

static void pipes(void) {
    cl_program program = from_source(
        "kernel void put(write_only pipe int __attribute__((blocking)) p) { for (int i = 1; i <= 100; i++) write_pipe(p, &i); }\n"
        "kernel void k(global int *x, read_only pipe int __attribute__((blocking)) p) {\n"
        "  for (int i = 0, v; i < 100; i++) { read_pipe(p, &v); *x += v; } }");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel put = kernel_of(program, "put"), get = kernel_of(program, "k");
    cl_mem pipe = clCreatePipe(context, 0, 4, 16, NULL, NULL), buffer = zeros(1);
    EXPECT(clSetKernelArg(put, 0, sizeof buffer, &buffer), CL_INVALID_MEM_OBJECT);
    OK(clSetKernelArg(put, 0, sizeof pipe, &pipe));
    OK(clSetKernelArg(get, 1, sizeof pipe, &pipe));
    OK(clEnqueueTask(new_queue(0), put, 0, NULL, NULL));
    launch(get, buffer, 1, NULL);
    EXPECT(peek(buffer, 0), 5050);
}

static void host_pipes(void) {
    cl_kernel kernel = build("kernel void k(__attribute__((intel_host_accessible, blocking)) read_only pipe int in,\n"
                             "              __attribute__((intel_host_accessible, blocking)) write_only pipe int out) {\n"
                             "  for (int i = 0, v; i < 100; i++) { read_pipe(in, &v); v *= 2; write_pipe(out, &v); } }");
    cl_mem in = clCreatePipe(context, CL_MEM_HOST_WRITE_ONLY, 4, 8, NULL, NULL);
    cl_mem out = clCreatePipe(context, CL_MEM_HOST_READ_ONLY, 4, 8, NULL, NULL);
    EXPECT(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_ARG_VALUE);
    OK(clSetKernelArg(kernel, 1, sizeof out, &out));
    size_t bytes;
    cl_int sent = 0, received = 0, value, *view = clMapHostPipeIntelFPGA(in, 0, 400, &bytes, NULL);
    EXPECT(bytes, 32);
    for (; sent < 8; sent++) view[sent] = sent;
    OK(clUnmapHostPipeIntelFPGA(in, view, bytes, &bytes));
    EXPECT(clReadPipeIntelFPGA(out, &value), CL_PIPE_EMPTY);
    launch(kernel, in, 1, NULL);
    while (received < 100) {
        while (sent < 100 && clWritePipeIntelFPGA(in, &sent) == CL_SUCCESS) sent++;
        if (clReadPipeIntelFPGA(out, &value) == CL_SUCCESS) EXPECT(value, 2 * received++);
    }
    OK(clFinish(queue));
}

/* The partner of `k` is behind it in the same queue. */
static void deadlock(void) {
    cl_program program = from_source("#pragma OPENCL EXTENSION cl_intel_channels : enable\nchannel int c;\n"
                                     "kernel void k(global int *x) { *x = read_channel_intel(c); }\n"
                                     "kernel void put(void) { write_channel_intel(c, 1); }");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    launch(kernel_of(program, "k"), zeros(1), 1, NULL);
    OK(clEnqueueTask(queue, kernel_of(program, "put"), 0, NULL, NULL));
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

/* The writer fails before it writes, and its reader is launched only afterwards. */
static void failed_partner(void) {
    cl_program program = from_source("channel int c;\n"
                                     "kernel void k(global int *x) { *x = read_channel_intel(c); }\n"
                                     "kernel void put(global int *x) { write_channel_intel(c, x[1 << 20]); }");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    launch(kernel_of(program, "put"), zeros(1), 1, NULL);
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
    queue = new_queue(0);
    launch(kernel_of(program, "k"), zeros(1), 1, NULL);
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

/* Runs the kernel `k` of k.aocx, and prints what it writes. */
static void stored(void) {
    static unsigned char bytes[1 << 20];
    const unsigned char *start = bytes;
    size_t length = fread(bytes, 1, sizeof bytes, fopen("k.aocx", "rb"));
    cl_mem buffer = zeros(1);
    launch(kernel_of(clCreateProgramWithBinary(context, 1, &device, &length, &start, NULL, NULL), "k"), buffer, 1, NULL);
    printf("%d\n", peek(buffer, 0));
}

MAIN(SCENARIO(linking), SCENARIO(wrong_calls), SCENARIO(out_of_bounds), SCENARIO(printing), SCENARIO(pipes),
     SCENARIO(host_pipes), SCENARIO(deadlock), SCENARIO(failed_partner), SCENARIO(stored))
