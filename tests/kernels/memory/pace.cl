// The profile follows a wait through a chain of channels to the kernel that sets the pace.
//! boards: a10gx
//! not portable: it has channels
//! run: consumer f32[1]=zero i32=1000
//! profile: verdict.limit = channel
//! profile: stalls[cause=channel].pace_set_by = producer
//! profile: channels[name=passed].mean_fill <= 1

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel float made __attribute__((depth(4)));
channel float passed __attribute__((depth(4)));

__attribute__((autorun, max_global_work_dim(0))) __kernel void producer(void)
{
    float x = 1.0f;
    while (1) {
        x = x * 0.75f + 1.0f;
        write_channel_intel(made, x);
    }
}

__attribute__((autorun, max_global_work_dim(0))) __kernel void relay(void)
{
    while (1)
        write_channel_intel(passed, read_channel_intel(made));
}

__kernel void consumer(__global float *restrict out, int n)
{
    float last = 0;
    for (int i = 0; i < n; i++)
        last = read_channel_intel(passed);
    *out = last;
}
