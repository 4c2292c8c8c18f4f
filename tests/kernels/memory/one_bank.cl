// Without interleaving, the test's buffers all lie in the first bank.
//! boards: p385a
//! options: -no-interleaving
//! run: copy u32[32000]=bits u32[32000]=zero i32=2000
//! profile: verdict.advice has One bank does most of the work

__kernel void copy(__global const uint16 *restrict src, __global uint16 *restrict dst, int n)
{
    for (int i = 0; i < n; i++)
        dst[i] = src[i];
}
