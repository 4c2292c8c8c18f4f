// Hard floating-point blocks flush subnormals, and a product shares one with the sum that uses it.
//! boards: a10gx
//! not portable: PoCL keeps subnormals
//! run: blend f32[4]=fill:1e-40 f32[4]=fill:3 f32[4]=fill:1
//! result: out = 0
//! run: blend f32[4]=fill:1e-30 f32[4]=fill:1e-10 f32[4]=fill:1
//! result: out = -1e-30
//! run: blend f32[4]=fill:2 f32[4]=fill:0.5 f32[4]=fill:1
//! result: out = -1
//! report: a10gx area.dsps = 1

__kernel void blend(__global const float *restrict x, __global const float *restrict y, __global float *restrict out)
{
    for (int i = 0; i < 4; i++)
        out[i] = x[i] * y[i] - x[i];
}
