//! run: feed u32[20000]=bits i32=20000 and drain u32[20000]=zero i32=20000
//! cycles: a10gx <= 23000
//! cycles: ecp5-ddr <= 23000
#pragma OPENCL EXTENSION cl_intel_channels : enable

#define CELLS 12

channel ushort links[CELLS + 1];

__kernel void feed(__global const uint *restrict in, int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(links[0], in[i]);
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(CELLS)))
__kernel void cell(void)
{
    const int at = get_compute_id(0);
    while (true)
        write_channel_intel(links[at + 1], read_channel_intel(links[at]) * 3 + at);
}

__kernel void drain(__global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = read_channel_intel(links[CELLS]);
}
