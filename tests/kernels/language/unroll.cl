//! run: partial i32[1003]=bits i32[1004]=zero i32=1003
//! run: partial i32[2]=bits i32[3]=zero i32=2
//! run: until_zero u8[800]=below:6 i32[100]=zero
//! run: table u8[100]=bits u32[100]=zero
//! report: * loops[line=24].ii = null
#define FACTOR 4

__kernel void partial(__global const int *restrict in, __global int *restrict out, int n)
{
    uint sum = 0;
    #pragma unroll FACTOR
    for (int i = 0; i < n; i++) {
        sum += in[i];
        out[i] = in[i] >> 3;
    }
    out[n] = sum;
}

__kernel void until_zero(__global const uchar *restrict in, __global int *restrict out)
{
    for (int i = 0; i < 100; i++) {
        int length = 0;
        #pragma unroll
        for (int k = 0; k < 8; k++) {
            if (in[8 * i + k] == 0)
                break;
            length++;
        }
        out[i] = length;
    }
}

__constant ushort primes[12] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};

__kernel void table(__global const uchar *restrict in, __global uint *restrict out)
{
    uint recent[40] = {0};
    for (int i = 0; i < 100; i++) {
        #pragma unroll
        for (int k = 39; k > 0; k--)
            recent[k] = recent[k - 1];
        recent[0] = primes[in[i] % 12];
        out[i] = recent[0] + recent[7] * primes[3] + recent[39];
    }
}
