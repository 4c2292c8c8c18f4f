/* What the test hosts share. Each host runs the scenario that its first argument names. */
#include <CL/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(found, wanted)                                                                        \
    do {                                                                                             \
        long long found_ = (long long)(found), wanted_ = (long long)(wanted);                        \
        if (found_ != wanted_) {                                                                     \
            fprintf(stderr, "line %d: %s is %lld, not %lld\n", __LINE__, #found, found_, wanted_);   \
            exit(3);                                                                                 \
        }                                                                                            \
    } while (0)
#define OK(call) EXPECT(call, CL_SUCCESS)
#define SCENARIO(name) {#name, name}

struct scenario {
    const char *name;
    void (*run)(void);
};

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static const char INCREMENT[] = "kernel void k(global int *x) { x[get_global_id(0)] += 1; }";

static inline cl_command_queue new_queue(cl_command_queue_properties properties) {
    cl_int error;
    cl_command_queue made = clCreateCommandQueue(context, device, properties, &error);
    OK(error);
    return made;
}

static inline cl_program from_source(const char *source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    OK(error);
    return kernel;
}

/* The kernel `k`, whose program is released at once. */
static inline cl_kernel build(const char *source) {
    cl_program program = from_source(source);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = kernel_of(program, "k");
    OK(clReleaseProgram(program));
    return kernel;
}

static inline cl_mem zeros(size_t count) {
    cl_int error, zero = 0;
    cl_mem buffer = clCreateBuffer(context, 0, count * sizeof zero, NULL, &error);
    OK(error);
    OK(clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, count * sizeof zero, 0, NULL, NULL));
    OK(clFinish(queue));
    return buffer;
}

static inline cl_int peek(cl_mem buffer, size_t index) {
    cl_int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static inline void launch(cl_kernel kernel, cl_mem buffer, size_t items, cl_event *event) {
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
}

static inline cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static inline int run(const struct scenario *scenarios, size_t count, const char *name) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    for (size_t at = 0; at < count; at++) {
        if (name && !strcmp(scenarios[at].name, name)) {
            scenarios[at].run();
            return 0;
        }
    }
    return 2;
}

#define MAIN(...)                                                                          \
    int main(int argc, char **argv) {                                                      \
        const struct scenario all[] = {__VA_ARGS__};                                       \
        return run(all, sizeof all / sizeof all[0], argc > 1 ? argv[1] : NULL);            \
    }
