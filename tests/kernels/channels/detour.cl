// One stream goes straight to `join`, and the other through two slow kernels. No channel declares a depth.
//! run: split u32[6000]=bits i32=6000 and join u32[6000]=zero i32=6000
//! cycles: a10gx <= 6900
//! cycles: ecp5-ddr <= 6900
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint direct;
channel uint detour[3];

__kernel void split(__global const uint *restrict in, int n)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(direct, in[i]);
        write_channel_intel(detour[0], in[i]);
    }
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(2)))
__kernel void divide(void)
{
    const int at = get_compute_id(0);
    ushort word = read_channel_intel(detour[at]);
    write_channel_intel(detour[at + 1], (ushort)60000 / (ushort)(word | 1));
}

__kernel void join(__global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = read_channel_intel(direct) + read_channel_intel(detour[2]);
}
