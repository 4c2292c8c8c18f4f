//! run: prefix_sum u32[20000]=bits u32[20000]=zero i32=20000
//! cycles: a10gx <= 20500
//! run: largest i32[20000]=bits i32[2]=zero i32=20000
//! cycles: a10gx <= 20500
//! run: compact i32[20000]=bits i32[20001]=zero i32=20000
//! cycles: a10gx <= 20500
//! run: bit_lengths u16[2500]=bits u8[2500]=zero i32=2500
//! run: copy_string u8[20001]=ramp:0.0125 u8[20000]=zero u8=250
//! cycles: a10gx <= 21500
//! run: copy_string u8[1]=zero u8[1]=zero u8=0
//! run: count_words u8[400]=below:4 u32[40]=zero

__kernel void prefix_sum(__global const uint *restrict in, __global uint *restrict out, int n)
{
    uint sum = 0;
    for (int i = 0; i < n; i++)
        out[i] = sum += in[i];
}

__kernel void largest(__global const int *restrict in, __global int *restrict out, int n)
{
    int best = INT_MIN, at = -1;
    for (int i = 0; i < n; i++)
        if (in[i] > best) {
            best = in[i];
            at = i;
        }
    out[0] = best;
    out[1] = at;
}

__kernel void compact(__global const int *restrict in, __global int *restrict out, int n)
{
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (in[i] > 0)
            out[kept++] = in[i];
    out[n] = kept;
}

__kernel void bit_lengths(__global const ushort *restrict in, __global uchar *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        uchar length = 0;
        for (ushort rest = in[i]; rest != 0; rest >>= 1)
            length++;
        out[i] = length;
    }
}

// The loads run ahead of the exit, and past the end of the buffer.
__kernel void copy_string(__global const uchar *restrict in, __global uchar *restrict out, uchar end)
{
    for (int i = 0; in[i] != end; i++)
        out[i] = in[i];
}

// Each search starts where the one before ended.
__kernel void count_words(__global const uchar *restrict text, __global uint *restrict out)
{
    uint at = 0, hash = 1;
    for (int word = 0; word < 40; word++) {
        for (; text[at] != 0; at++)
            hash = hash * 5 + text[at];
        out[word] = hash + at++;
    }
}
