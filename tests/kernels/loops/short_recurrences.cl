//! boards: s10gx
//! options: -ffp-reassociate
// Whole numbers give one sum in any order.

// A counter that wraps at a limit, in both spellings.
//! run: wrap u32[600]=zero i32=300 i32=7
//! report: s10gx loops[line=13].ii = 1
//! report: s10gx loops[line=20].ii = 1
__kernel void wrap(__global uint *restrict out, int n, int columns)
{
    int row = 0, column = 0;

    for (int at = 0; at < n; at++, column++) {
        if (column == columns) {
            row++;
            column = 0;
        }
        out[at] = row * 256 + column;
    }
    for (int at = 0, column = 0; at < n; at++) {
        out[n + at] = column;
        if (++column == columns)
            column = 0;
    }
}

// Only the first of the unrolled tests can hold, so the sum is one chain of products, at a block for each.
//! run: dots f32[512]=below:8 f32[512]=below:8 f32[64]=zero i32=64
//! report: s10gx loops[line=35].ii = 1
//! report: s10gx area.dsps = 9
__kernel void dots(__global const float *restrict x, __global const float *restrict y, __global float *restrict out, int n)
{
    float sums[16] = {0};

    for (int i = 0; i < n; i++) {
        float sum = sums[15];
        #pragma unroll
        for (int k = 0; k < 8; k++)
            sum = ((i >> 4) * 8 + k == 0 ? 0 : sum) + x[8 * i + k] * y[8 * i + k];
        #pragma unroll
        for (int k = 15; k > 0; k--)
            sums[k] = sums[k - 1];
        out[i] = sums[0] = sum;
    }
}

// No load reads the last word, so the word past the buffer's end is never fetched.
//! run: spare u32[7]=ramp:1 u32[1]=zero i32=3
//! result: out = 6
__kernel void spare(__global const uint *restrict in, __global uint *restrict out, int at)
{
    uint copy[8];
    for (int i = 0; i < 8; i++)
        copy[i] = in[i];
    out[0] = copy[3 + (at & 3)];
}

// Each lane's stores reach only its own row of registers, and many conditions make one choice.
//! run: rows u32[200]=bits u32[200]=zero i32=200
//! report: s10gx loops[line=65].ii = 1
__kernel void rows(__global const uint *restrict in, __global uint *restrict out, int n)
{
    uchar cells[8][4] __attribute__((register)) = {0};
    uint state = 0;
    for (int i = 0; i < n; i++) {
        uint word = in[i], column = (word >> 8) % 4u, sum = 0;
        #pragma unroll
        for (int lane = 0; lane < 8; lane++) {
            sum = sum * 3 + cells[lane][column ^ 1];
            if (word >> lane & 1)
                cells[lane][column] = word >> 3 * lane;
        }
        out[i] = sum + state;
        #pragma unroll
        for (int bit = 0; bit < 16; bit++)
            if ((word >> bit & 15) == 9)
                state = word * bit;
    }
}
