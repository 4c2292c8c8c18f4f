// Each kernel has one bottleneck, which the profiler's verdict must name.
//! boards: a10gx
//! clock: 300
//! not portable: it has attributes of the vendor
//! run: steady i32[5000]=bits i32[5000]=zero i32=5000
//! profile: verdict.limit = pipeline
//! run: steady i32[20]=bits i32[20]=zero i32=20
//! profile: verdict.limit = start_up
//! run: full u32[64000]=bits u32[64000]=zero i32=4000
//! profile: verdict.limit = bandwidth
//! run: strided i32[64000]=bits i32[64000]=zero i32=4000
//! profile: verdict.limit = wasted_words
//! run: scatter u8[2000]=below:4 i32[131072]=zero i32=2000
//! profile: verdict.limit = row_miss
//! run: chase i32[60000]=below:60000 i32[1]=zero i32=40
//! profile: verdict.limit = latency
//! run: counts u8[40]=bits i32[256]=zero i32=40
//! profile: verdict.limit = dependence
//! run: total f32[3000]=within:9 f32[1]=zero i32=3000
//! profile: verdict.limit = recurrence
//! run: ports u8[3000]=bits i32[1]=zero i32=3000
//! profile: verdict.limit = port

__kernel void steady(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i] + 1;
}

__kernel void full(__global const uint16 *restrict in, __global uint16 *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i];
}

__kernel void strided(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[16 * i] = in[16 * i];
}

__kernel void scatter(__global const uchar *restrict keys, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[keys[i] * 32768] = i;
}

__kernel void chase(__global const int *restrict next, __global int *restrict out, int n)
{
    int at = 0;
    for (int i = 0; i < n; i++)
        at = next[at];
    *out = at;
}

__kernel void counts(__global const uchar *restrict keys, __global int *restrict bins, int n)
{
    for (int i = 0; i < n; i++)
        bins[keys[i]]++;
}

__kernel void total(__global const float *restrict in, __global float *restrict out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i];
    *out = sum;
}

__kernel void ports(__global const uchar *restrict keys, __global int *restrict out, int n)
{
    int table[256] __attribute__((singlepump, numbanks(1), max_replicates(1))), sum = 0;
    for (int i = 0; i < 256; i++)
        table[i] = i * n;
    for (int i = 0; i < n; i++)
        sum += table[keys[i]] + table[keys[i] ^ (i & 255)] + table[(keys[i] + i) & 255];
    *out = sum;
}
