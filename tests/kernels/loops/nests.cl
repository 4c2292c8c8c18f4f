// The limits are 1.15 times one cycle for each innermost iteration, plus one for each row that can be empty.
//! run: sparse_rows i32[5001]=steps:8 i32[22000]=below:256 i32[22000]=below:99 i32[256]=below:99 i32[5000]=zero i32=5000
//! cycles: a10gx <= 23600
//! run: triangle i32[200]=bits i32[200]=zero i32=200
//! cycles: a10gx <= 23100
//! run: rows_from_rows i32[20000]=below:1000 i32[20000]=zero i32=100 i32=200
//! cycles: a10gx <= 23000
//! run: rows_from_rows i32[300]=below:1000 i32[300]=zero i32=300 i32=1
//! run: float_rows f32[20000]=within:9 f32[20000]=zero i32=100 i32=200
//! cycles: a10gx <= 23000
//! run: float_rows f32[300]=within:9 f32[300]=zero i32=100 i32=3
//! run: grand_total i32[20000]=bits i32[1]=zero i32=2000 i32=10
//! cycles: a10gx <= 23000

__kernel void sparse_rows(__global const int *restrict start, __global const int *restrict column,
                          __global const int *restrict value, __global const int *restrict x,
                          __global int *restrict y, int rows)
{
    for (int r = 0; r < rows; r++) {
        int sum = 0;
        for (int k = start[r]; k < start[r + 1]; k++)
            sum += value[k] * x[column[k]];
        y[r] = sum;
    }
}

__kernel void triangle(__global const uint *restrict in, __global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        uint sum = 0;
        for (int j = 0; j <= i; j++)
            sum += in[j] ^ i;
        out[i] = sum;
    }
}

__kernel void rows_from_rows(__global const int *restrict in, __global int *restrict out, int height, int width)
{
    int state[256];
    for (int x = 0; x < width; x++)
        state[x] = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            state[x] = max(state[x] - 7, in[y * width + x]);
            out[y * width + x] = state[x];
        }
}

__kernel void float_rows(__global const float *restrict in, __global float *restrict out, int height, int width)
{
    float state[256];
    for (int x = 0; x < width; x++)
        state[x] = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            state[x] = state[x] * 0.5f + in[y * width + x];
            out[y * width + x] = state[x];
        }
}

__kernel void grand_total(__global const uint *restrict in, __global uint *restrict out, int height, int width)
{
    uint total = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            total += in[y * width + x];
    *out = total;
}
