// Arguments without `restrict` run at full speed when they are distinct, and are right when they are not.
//! run: smear i32[20001]=bits i32[20001]=zero i32=20000
//! cycles: a10gx <= 22000
//! run: smear i32[301]=bits same=0 i32=300
//! run: two_passes i32[400]=bits i32[400]=bits i32=400 i32=3
//! run: two_passes i32[100]=bits same=0 i32=100 i32=3
//! run: in_place i32[20000]=bits i32=20000
//! cycles: a10gx <= 22000
//! run: lagged i32[600]=bits i32=600
//! run: scatter u8[300]=runs:8 i32[8]=zero i32=300

__kernel void smear(__global const int *in, __global int *out, int n)
{
    for (int i = 0; i < n; i++)
        out[i + 1] = in[i] + 1;
}

__kernel void two_passes(__global int *a, __global int *b, int n, int rounds)
{
    for (int r = 0; r < rounds; r++) {
        for (int i = 0; i < n; i++)
            b[i] = a[n - 1 - i] + r;
        for (int i = 0; i < n; i++)
            a[i] ^= b[i] >> 1;
    }
}

__kernel void in_place(__global int *a, int n)
{
    for (int i = 0; i < n; i++)
        a[i] = a[i] * 3 + 1;
}

__kernel void lagged(__global int *a, int n)
{
    for (int i = 5; i < n; i++)
        a[i] += a[i - 5];
}

__kernel void scatter(__global const uchar *restrict keys, __global int *restrict counts, int n)
{
    for (int i = 0; i < n; i++)
        counts[keys[i]] += i;
}
