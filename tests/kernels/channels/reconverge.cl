// One channel is written at once and the other after a long computation, yet they keep in step at full rate.
//! run: split u32[20000]=bits i32=20000 and join u32[20000]=zero i32=20000
//! cycles: a10gx <= 23000
//! cycles: ecp5-ddr <= 23000
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint quick;
channel uint slow;

__kernel void split(__global const uint *restrict in, int n)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(quick, in[i]);
        write_channel_intel(slow, in[i] / (i | 1));
    }
}

__kernel void join(__global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = read_channel_intel(quick) + read_channel_intel(slow);
}
