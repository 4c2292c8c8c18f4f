// Indices that wrap inside an array must not be vectorised as if they ran on. Which loops LLVM would vectorise depends
// on the processor.
//! not portable: PoCL's LLVM has this fault
//! run: fold u8[64]=bits u8[16]=zero u32=32
//! run: stride u32[64]=bits u32[16]=zero u32=9

__kernel void fold(__global const uchar *restrict in, __global uchar *restrict out, uint n)
{
    uchar sums[16];
    for (uint i = 0; i < 16; i++) sums[i] = i;
    for (uint i = 0; i < n; i++) sums[i % 16] ^= in[i];
    for (uint i = 0; i < 16; i++) out[i] = sums[i];
}

__kernel void stride(__global const uint *restrict in, __global uint *restrict out, uint n)
{
    uchar table[16];
    #pragma unroll
    for (int i = 0; i < 16; i++) table[i] = i * 5;
    for (int i = 0; i < (int)n; i++) out[3 + i] = in[2 + 4 * i] + table[3 * i % 16];
}
