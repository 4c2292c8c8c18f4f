// 32,768 words through two banks that move 2.22 a cycle, at 85% of their peak.
//! boards: p385a
//! run: three_reads u32[131072]=bits u32[131072]=bits u32[131072]=bits u32[131072]=zero i32=8192
//! cycles: p385a <= 17347
//! run: scattered u32[2000]=below:2000 u32[2000]=bits u32[2000]=zero i32=60
//! run: two_words u64[32000]=bits u64[1]=zero i32=2000
//! profile: verdict.limit = unit_width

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

__kernel void two_words(__global const ulong16 *restrict in, __global ulong *restrict out, int n)
{
    ulong16 all = 0;
    for (int i = 0; i < n; i++)
        all ^= in[i];
    ulong8 halves = all.lo ^ all.hi;
    ulong4 quarters = halves.lo ^ halves.hi;
    *out = quarters.x ^ quarters.y ^ quarters.z ^ quarters.w;
}
