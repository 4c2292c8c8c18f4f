// One item a cycle, also where the count is no multiple of the bus width.
//! run: blend u8[20003]=bits u8[20003]=bits u8[20003]=zero i32=77 i32=179 i32=20003
//! cycles: a10gx <= 22000
//! cycles: ecp5-ddr <= 20400
//! run: blend u8[1]=bits u8[1]=bits u8[1]=zero i32=3 i32=900 i32=1
//! run: blend u8[1]=bits u8[1]=bits u8[1]=bits i32=3 i32=900 i32=0
//! run: scale i32[20001]=bits i32[20001]=zero i32=-5 i32=20001
//! cycles: a10gx <= 22000
//! run: axpy f32[20005]=within:100 f32[20005]=within:3 f32[20005]=zero f32=0.3 i32=20005
//! cycles: a10gx <= 22000
//! cycles: ecp5-ddr <= 20400
//! run: axpy f32[500]=within:1e-38 f32[500]=within:1e-39 f32[500]=zero f32=0.01 i32=500
//! report: * loops[kernel=axpy].ii = 1

__kernel void blend(__global const uchar *restrict a, __global const uchar *restrict b, __global uchar *restrict out,
                    int wa, int wb, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = clamp((a[i] * wa + b[i] * wb) >> 8, 0, 255);
}

__kernel void scale(__global const int *restrict in, __global int *restrict out, int gain, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i] * gain + i;
}

__kernel void axpy(__global const float *restrict x, __global const float *restrict y, __global float *restrict out,
                   float a, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = a * x[i] + y[i] + x[i];
}
