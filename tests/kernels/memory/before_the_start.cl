// A wide access may start before its buffer, in lanes that are off. These boards have addresses wider than an offset.
//! boards: p385a agilex7
//! run: neighbours i32[40]=bits i32[40]=zero i32=40
//! run: backwards u32[64]=bits i32=1
//! run: backwards u32[64]=bits i32=4

__kernel void neighbours(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) out[i] = (i > 0 ? in[i - 1] : 0) ^ in[i];
}

__kernel void backwards(__global uint *restrict data, int n)
{
    #pragma unroll 3
    for (int i = n; i > 0; i--) data[8 * i + 2] += 1;
}
