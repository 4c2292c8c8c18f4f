// However far a reduction is unrolled, and whether or not the factor divides its length, its recurrence is one operator.
//! run: integers i32[3001]=bits i32[9]=zero i32=3001 i32=5
//! cycles: a10gx <= 1200
//! cycles: ecp5-ddr <= 1200
//! run: integers i32[8]=bits i32[9]=zero i32=8 i32=-9
//! run: integers i32[9]=bits i32[9]=zero i32=9 i32=0
//! run: integers i32[1]=bits i32[9]=zero i32=1 i32=0
//! run: integers i32[1]=bits i32[9]=zero i32=0 i32=0
//! report: * loops[line=15].ii = 1
__kernel void integers(__global const int *restrict x, __global int *restrict out, int n, int limit)
{
    uint sum = 0, net = 0, count = 0, mixed = 0, common = -1, least = -1;
    int greatest = limit, place = -1;
#pragma unroll 8
    for (int i = 0; i < n; i++) {
        int value = x[i];
        sum += value;
        if (value > limit) {
            count++;
            net -= value;
            common &= value | 0x0ffffff0;
        } else if (value & 1) {
            net += i;
        } else {
            mixed ^= value;
        }
        least = min((uint)value, least);
        if (value > greatest) {
            greatest = value;
            place = i;
        }
    }
    vstore8((int8)(sum, net, count, mixed, common, least, greatest, place), 0, out);
}

// A prefix sum shows each state, which stays off the recurrence.
//! run: prefixes u32[203]=bits u32[203]=zero i32=203
//! report: * loops[line=43].ii = 1
__kernel void prefixes(__global const uint *restrict x, __global uint *restrict y, int n)
{
    uint sum = 0;
#pragma unroll 8
    for (int i = 0; i < n; i++)
        y[i] = sum += x[i];
}

// Rows of every short length, with NaNs at the start and among the terms. A strict test never leaves a NaN.
//! run: extremes i32[400]=bits f32[160]=zero i32=40
//! report: a10gx loops[line=57].ii = 1
__kernel void extremes(__global const int *restrict x, __global float *restrict out, int rows)
{
    for (int row = 0; row < rows; row++) {
        float start = row % 3 == 0 ? NAN : 1.0f;
        float4 best = start;
        int end = row * 9 + row % 10;
#pragma unroll 4
        for (int i = row * 9; i < end; i++) {
            float value = x[i] & 3 ? as_float(x[i] & 0x807ffff0 | 0x3f800000) : NAN;
            best.x = fmax(best.x, value);
            best.y = fmin(value, best.y);
            if (value > best.z)
                best.z = value;
            if (x[i] & 4 && value < best.w)
                best.w = value;
        }
        vstore4(select(best, (float4)99, isnan(best)), row, out);
    }
}

// Each way out of the inner loop has its own sum so far.
//! run: broken_off u32[50]=bits u32[1]=zero i32=50
//! report: * loops[line=76].ii = 1
__kernel void broken_off(__global const uint *restrict x, __global uint *restrict out, int n)
{
    uint sum = 0;
    for (int i = 0; i < n; i++) {
#pragma unroll
        for (int bit = 0; bit < 24; bit++) {
            if ((x[i] >> bit & 7) == 0)
                break;
            sum += x[i] ^ bit;
        }
    }
    *out = sum;
}
