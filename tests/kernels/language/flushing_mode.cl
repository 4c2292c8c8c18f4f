// An autorun kernel is optimised at once, so on `emu` the processor flushes its sums and products. Quotients and
// conversions keep their subnormals. The first pair's product is half a last place below the least normal.
//! boards: a10gx
//! run: ask u32[8]=zero u32[40]=zero i32=0
//! result: out = 0,0x3f7fffff,0x800001,0x7fffff
//! run: ask u32[8]=zero u32[40]=zero i32=1
//! result: out = 0x800000
//! run: ask u32[800]=bits u32[4000]=zero i32=400

#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float2 operands;
channel float4 results;

__attribute__((max_global_work_dim(0), autorun)) __kernel void answer(void)
{
    while (true) {
        float2 pair = read_channel_intel(operands);
        float sum = pair.x * 1.0f + -fabs(pair.y), below = nextafter(pair.y, 0.0f);
        write_channel_intel(results, (float4)(pair.x * pair.y, sum, pair.y / pair.x, (float)(double)below));
    }
}

__kernel void ask(__global const uint2 *restrict in, __global uint4 *restrict out, int n)
{
    for (int i = 0; i == 0 || i < n; i++) {
        uint2 tiny = in[i] & (uint2)(i & 1 ? 0xc0ffffff : 0x80ffffff, 0x81ffffff);
        uint2 bits = n == 0 ? (uint2)(0x3f7fffff, 0x800000) : n == 1 ? (uint2)(0x3f7ffffe, 0x800001) : tiny;
        write_channel_intel(operands, as_float2(bits));
        out[i] = as_uint4(read_channel_intel(results));
    }
}
