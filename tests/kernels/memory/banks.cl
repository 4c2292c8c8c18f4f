// 32,768 words through two banks that move 2.22 a cycle, at 85% of their peak.
//! boards: p385a
//! run: three_reads u32[131072]=bits u32[131072]=bits u32[131072]=bits u32[131072]=zero i32=8192
//! cycles: p385a <= 17347
//! run: scattered u32[2000]=below:2000 u32[2000]=bits u32[2000]=zero i32=300

__kernel void three_reads(__global const uint16 *restrict a, __global const uint16 *restrict b,
                          __global const uint16 *restrict c, __global uint16 *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = a[i] ^ b[i] ^ c[i];
}

typedef struct { int x, y, z; } Triple;

__kernel void scattered(__global const int *restrict at, __global int *restrict data, __global int *restrict out, int n)
{
    int first = data[250] + data[260];
    for (int i = 0; i < n; i++)
        data[at[i]] += first;
    for (int i = 0; i < n; i++)
        ((__global Triple *)out)[i + 1] = ((__global Triple *)data)[at[i] / 4];
}
