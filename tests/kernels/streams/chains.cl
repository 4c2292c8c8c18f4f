// Unrolled accesses that may overlap wait in a chain, not for each other in pairs.
//! boards: ecp5-ddr
//! run: smear u32[41]=bits same=0 i32=40 i32=2
//! run: smear u32[41]=bits u32[41]=zero i32=37 i32=2
//! report: ecp5-ddr area.luts <= 30000
__kernel void smear(__global const uint *in, __global uint *out, int n, int rounds)
{
    for (int round = 0; round < rounds; round++) {
#pragma unroll 12
        for (int i = 0; i < n; i++)
            out[i + 1] += in[i] + round;
    }
}

// More stores than are forwarded.
//! run: counts u8[90]=runs:8 u32[8]=zero i32=90
__kernel void counts(__global const uchar *restrict keys, __global uint *restrict out, int n)
{
    uint bins[8] = {0};
    for (int round = 1; round < 3; round++) {
#pragma unroll 40
        for (int i = 0; i < n; i++)
            bins[keys[i] & 7] += round;
    }
    for (int i = 0; i < 8; i++)
        out[i] = bins[i];
}

// The inner loop waits for `marks` from an island that also starts a load. The II is as long as an iteration takes.
//! run: gated u32[64]=bits u32[64]=zero u32[64]=zero i32=100 i32=1
//! cycles: ecp5-ddr <= 28000
//! report: ecp5-ddr loops[line=36].ii <= 290
__kernel void gated(__global const uint *restrict keys, __global uint *restrict a, __global uint *restrict marks, int n,
                    int m)
{
    for (int i = 0; i < n; i++) {
        uint key = keys[i & 63];
        a[key & 63] += 1;
        marks[key >> 4 & 63] = i;
        a[key >> 8 & 63] += 2;
        a[key >> 16 & 63] += 3;
        for (int j = 0; j < m; j++) {
            a[(key >> 24) + j & 63] += 4;
            marks[(key >> 12) + j & 63] = j;
        }
    }
}
