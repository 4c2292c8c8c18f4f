// Unrolling puts four accesses per iteration on a channel that moves one word per cycle.
// Right outcome: the loops at lines 11 and 22 have II 4, the report blames `words` and suggests
// uint4, and `words` takes no block RAM. Order is kept: groups = 1 gives *result = 123.

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint words __attribute__((depth(8)));

__kernel void count_up(uint groups)
{
    for (uint g = 0; g < groups; g++) {
        #pragma unroll
        for (uint k = 0; k < 4; k++)
            write_channel_intel(words, 4 * g + k);
    }
}

__kernel void fold(__global uint *restrict result, uint groups)
{
    uint total = 0;

    for (uint g = 0; g < groups; g++) {
        uint digits = 0;
        #pragma unroll
        for (uint k = 0; k < 4; k++)
            digits = 10 * digits + read_channel_intel(words);
        total += digits;
    }
    *result = total;
}

//! run: count_up u32=1 and fold u32[1]=zero u32=1
//! result: result = 123
//! run: count_up u32=500 and fold u32[1]=zero u32=500
//! cycles: a10gx <= 2100
//! report: * loops[line=11].ii = 4
//! report: * loops[line=22].ii = 4
//! report: * loops[line=22].limit.name = words
//! report: * loops[line=11].limit.cure = move all 4 words in one call, as a vector such as uint4
//! report: * channels[name=words].implementation = lut_ram
