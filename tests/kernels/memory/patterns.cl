// Repeated and scattered reads come from a cache, which each launch and each dependence empties.
//! run: lookup u8[4000]=bits i32[256]=bits i32[4000]=zero i32=4000
//! cycles: a10gx <= 4900
//! cycles: ecp5-ddr <= 4400
//! profile: accesses[buffer=table].bus_words = 16
//! run: lookup u8[300]=runs:256 i32[256]=bits i32[300]=zero i32=300
//! run: clashes u32[600]=bits i32[40000]=bits i32[600]=zero i32=600
//! run: rounds u8[200]=below:64 i32[64]=bits i32[200]=zero i32=200
//! run: guarded u32[405]=bits u32[405]=bits i32=1 i32=100
//! run: guarded u32[405]=bits u32[405]=bits i32=4 i32=100
//! run: either i32[200]=within:100 i32[400]=bits i32=200
//! run: uncached i32[4000]=bits i32[4000]=zero i32=4000
//! cycles: a10gx <= 4500
//! run: polls i32[1]=bits i32[1]=zero i32=100
//! profile: accesses[kind=load].bus_words = 100
//! run: once u32[32]=bits u32[2]=zero

__kernel void lookup(__global const uchar *restrict keys, __global const int *restrict table, __global int *restrict out,
                     int n)
{
    for (int i = 0; i < n; i++)
        out[i] = table[keys[i]];
}

// Few words, of which many share a line.
__kernel void clashes(__global const uint *restrict keys, __global const int *restrict table, __global int *restrict out,
                      int n)
{
    for (int i = 0; i < n; i++)
        out[i] = keys[i] & 2 ? table[keys[i] & 0x2415] : 0;
}

__kernel void rounds(__global const uchar *restrict keys, __global int *restrict table, __global int *restrict out, int n)
{
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < n; i++)
            out[i] = table[keys[i]];
        for (int i = 0; i < 64; i++)
            table[i] = out[i] + round;
    }
}

// A realigned store whose lanes come and go.
__kernel void guarded(__global const uint *restrict in, __global uint *restrict out, int skip, int blocks)
{
    for (int b = 0; b < blocks; b++) {
        #pragma unroll
        for (int k = 0; k < 4; k++)
            if (in[4 * b + k] & 1)
                out[skip + 4 * b + k] = b + k;
    }
}

__kernel void either(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        if (in[i] > 0)
            out[2 * i] = out[2 * i + 1];
        else
            out[2 * i + 1] = out[2 * i] + 1;
        if (in[i] & 1)
            out[2 * i] = i;
    }
}

__kernel void uncached(volatile __global const int *restrict in, volatile __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i];
}

__kernel void polls(volatile __global const int *restrict flag, __global int *restrict out, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += *flag;
    *out = sum;
}

__kernel void once(__global const uint *restrict in, __global uint *restrict out)
{
    out[0] = in[3];
    out[1] = in[4] + in[12] + in[20];
}

// Each pair of rows ends in the row that the next pair starts in, so these stores must stay in order.
//! run: shared_rows i32[400]=zero i32=20 i32=4
//! run: shared_rows i32[40]=zero i32=1 i32=9
__kernel void shared_rows(__global int *restrict out, int width, int height)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            out[2 * y * width + x] = x + y;
            out[(2 * y + 2) * width + x] = -x;
            out[(2 * y + 1) * width + x + 1] = y;
        }
}
