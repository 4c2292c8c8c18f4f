/* Events, callbacks, threads and load. */
#include "harness.h"
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>

static void user_events(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(1);
    cl_command_queue other = new_queue(0);
    for (cl_int outcome = 0; outcome >= -1; outcome--) {
        cl_event gate = clCreateUserEvent(context, NULL), done;
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        OK(clEnqueueTask(other, kernel, 1, &gate, &done));
        EXPECT(status_of(done), CL_SUBMITTED);
        EXPECT(peek(buffer, 0), -outcome);
        OK(clSetUserEventStatus(gate, outcome));
        EXPECT(clSetUserEventStatus(gate, outcome), CL_INVALID_OPERATION);
        EXPECT(clWaitForEvents(1, &done), outcome ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
        EXPECT(peek(buffer, 0), 1);
    }
    OK(clEnqueueTask(other, kernel, 0, NULL, NULL));
    OK(clFinish(other));
    EXPECT(peek(buffer, 0), 2);
}

static void out_of_order(void) {
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = zeros(1);
    cl_event gate = clCreateUserEvent(context, NULL), last;
    cl_int one = 1, seen = -1;
    OK(clEnqueueWriteBuffer(loose, buffer, CL_FALSE, 0, 4, &one, 1, &gate, NULL));
    OK(clEnqueueReadBuffer(loose, buffer, CL_TRUE, 0, 4, &seen, 0, NULL, NULL));
    EXPECT(seen, 0);
    OK(clEnqueueBarrier(loose));
    OK(clEnqueueReadBuffer(loose, buffer, CL_FALSE, 0, 4, &seen, 0, NULL, &last));
    EXPECT(status_of(last), CL_SUBMITTED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    EXPECT(seen, 1);
}

static void CL_CALLBACK wake(cl_event event, cl_int status, void *semaphore) {
    EXPECT(status, CL_COMPLETE);
    OK(clReleaseEvent(event));
    sem_post(semaphore);
}

static void sleeping_host(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(1000);
    cl_int seen = 0;
    cl_event read;
    sem_t done;
    sem_init(&done, 0, 0);
    launch(kernel, buffer, 1000, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 3996, 4, &seen, 0, NULL, &read));
    OK(clSetEventCallback(read, CL_COMPLETE, wake, &done));
    OK(clFlush(queue));
    sem_wait(&done);
    EXPECT(seen, 1);
}

static void polling_host(void) {
    cl_event done;
    cl_ulong start, end;
    launch(build(INCREMENT), zeros(30000), 30000, &done);
    while (status_of(done) != CL_COMPLETE) {}
    OK(clGetProfileInfoIntelFPGA(done));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    EXPECT((end - start) * 240 / 1000 >= 30000, 1);
}

static cl_program shared_program;

static void *work(void *buffer) {
    cl_command_queue own = new_queue(0);
    for (int round = 0; round < 50; round++) {
        cl_kernel kernel = kernel_of(shared_program, "k");
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer));
        OK(clEnqueueTask(own, kernel, 0, NULL, NULL));
        OK(clReleaseKernel(kernel));
        if (round % 5 == 4) OK(clFinish(own));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

static void *build_shared(void *unused) {
    shared_program = from_source(INCREMENT);
    OK(clBuildProgram(shared_program, 0, NULL, "", NULL, NULL));
    return unused;
}

/* Their stacks are far too small for a compiler. */
static void threads(void) {
    enum { THREADS = 16 };
    pthread_t ids[THREADS];
    cl_mem buffers[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    OK(pthread_create(ids, &small, build_shared, NULL));
    pthread_join(ids[0], NULL);
    for (int at = 0; at < THREADS; at++) {
        buffers[at] = zeros(1);
        OK(pthread_create(ids + at, &small, work, buffers + at));
    }
    for (int at = 0; at < THREADS; at++) {
        pthread_join(ids[at], NULL);
        EXPECT(peek(buffers[at], 0), 50);
    }
}

static void chain(cl_kernel kernel, cl_command_queue *queues, int launches) {
    cl_event gate = clCreateUserEvent(context, NULL), last = gate, next;
    OK(clRetainEvent(gate));
    for (int at = 0; at < launches; at++, last = next) {
        OK(clEnqueueTask(queues[at % 3], kernel, 1, &last, &next));
        OK(clReleaseEvent(last));
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    OK(clFinish(queues[2]));
    OK(clReleaseEvent(last));
    OK(clReleaseEvent(gate));
}

static void long_chain(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(1);
    cl_command_queue queues[3] = {queue, new_queue(0), new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    chain(kernel, queues, 100000);
    EXPECT(peek(buffer, 0), 100000);
    size_t before = mallinfo2().uordblks;
    chain(kernel, queues, 20000);
    EXPECT(mallinfo2().uordblks < before + 200000, 1);
}

static void early_release(void) {
    cl_kernel kernel = build(INCREMENT);
    cl_mem buffer = zeros(1);
    cl_event gate = clCreateUserEvent(context, NULL), done;
    cl_int seen = 0;
    OK(clEnqueueWaitForEvents(queue, 1, &gate));
    launch(kernel, buffer, 1, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &seen, 0, NULL, &done));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    EXPECT(seen, 1);
}

MAIN(SCENARIO(user_events), SCENARIO(out_of_order), SCENARIO(sleeping_host), SCENARIO(polling_host), SCENARIO(threads),
     SCENARIO(long_chain), SCENARIO(early_release))
