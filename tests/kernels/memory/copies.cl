// 16,384 words through one bank, at 88% of its peak.
//! boards: a10gx
//! clock: 300
//! run: wide u32[131072]=bits u32[131072]=zero i32=8192
//! cycles: a10gx <= 18618
//! run: misaligned u32[131075]=bits u32[131079]=zero i32=3 i32=7 i32=131072
//! cycles: a10gx <= 18618
//! run: misaligned u32[100]=bits u32[100]=bits i32=0 i32=15 i32=77
//! run: fill u32[32005]=zero i32=5 i32=2000
//! cycles: a10gx <= 2200

__kernel void wide(__global const float16 *restrict src, __global float16 *restrict dst, int n)
{
    for (int i = 0; i < n; i++)
        dst[i] = src[i];
}

__kernel void misaligned(__global const int *restrict src, __global int *restrict dst, int from, int to, int n)
{
    #pragma unroll 16
    for (int i = 0; i < n; i++)
        dst[to + i] = src[from + i];
}

__kernel void fill(__global int *restrict dst, int to, int blocks)
{
    for (int b = 0; b < blocks; b++) {
        #pragma unroll
        for (int k = 0; k < 16; k++)
            dst[to + 16 * b + k] = b ^ k;
    }
}
