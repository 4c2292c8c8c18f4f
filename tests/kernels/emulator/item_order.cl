//! boards: a10gx
//! run: rounds global=4 group=2 2 and collect u32[16]=zero 16
//! result: out = 0,1,100,101,10,11,110,111,200,201,300,301,210,211,310,311
//! check: clean

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint words;

// Within a group, every work-item makes one round before any makes the next. An unrolled loop has no rounds.
__kernel void rounds(uint n)
{
    for (uint round = 0; round < n; round++) {
        #pragma unroll
        for (uint k = 0; k < 2; k++)
            write_channel_intel(words, 100 * get_global_id(0) + 10 * round + k);
    }
}

__kernel void collect(__global uint *restrict out, uint n)
{
    for (uint i = 0; i < n; i++)
        out[i] = read_channel_intel(words);
}
