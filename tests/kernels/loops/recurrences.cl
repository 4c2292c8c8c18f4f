//! run: rotating f32[20000]=within:9 f32[1]=zero i32=20000
//! cycles: a10gx <= 20500
//! cycles: ecp5-ddr <= 20500
//! run: rotating f32[5]=within:9 f32[1]=zero i32=5
//! run: weighted u8[20000]=bits f32[20000]=within:3 f32[256]=zero i32=20000
//! cycles: a10gx <= 26000
//! run: weighted u8[600]=runs:4 f32[600]=within:3 f32[256]=zero i32=600
//! run: running u32[4000]=bits u8[400]=below:4 u32[400]=zero i32=20 i32=20
//! cycles: a10gx <= 1400
//! run: shared_units f32[300]=within:1 f32[300]=zero f32=0.7 i32=300

#define WAYS 10

__kernel void rotating(__global const float *restrict in, __global float *restrict out, int n)
{
    float partial[WAYS + 1];
    #pragma unroll
    for (int k = 0; k <= WAYS; k++)
        partial[k] = k;
    for (int i = 0; i < n; i++) {
        partial[WAYS] = partial[0] + in[i];
        #pragma unroll
        for (int k = 0; k < WAYS; k++)
            partial[k] = partial[k + 1];
    }
    float total = 0.0f;
    #pragma unroll
    for (int k = 0; k < WAYS; k++)
        total += partial[k];
    *out = total;
}

// An iteration waits only when its key was seen just before.
__kernel void weighted(__global const uchar *restrict keys, __global const float *restrict weights,
                       __global float *restrict out, int n)
{
    float bins[256];
    for (int b = 0; b < 256; b++)
        bins[b] = 0.0f;
    for (int i = 0; i < n; i++)
        bins[keys[i]] += weights[i];
    for (int b = 0; b < 256; b++)
        out[b] = bins[b];
}

// The total goes through three loops, of which the innermost is often empty.
__kernel void running(__global const uint *restrict in, __global const uchar *restrict lengths,
                      __global uint *restrict out, int height, int width)
{
    uint total = height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            for (int k = 0; k < lengths[y * width + x]; k++)
                total = total * 3 + in[k];
            out[y * width + x] = total;
        }
}

__kernel void shared_units(__global const float *restrict in, __global float *restrict out, float gain, int n)
{
    float y = gain * gain + gain * 3.0f;
    for (int i = 0; i < n; i++) {
        float x = in[i];
        y = y * gain + (x * x + x * 0.25f + 1.0f);
        out[i] = y;
    }
}
