//! run: integers i64[400]=bits i64[400]=bits i64[3200]=zero i32=400
//! run: constants i32[500]=bits i32[3000]=zero i32=500
//! run: floats f32[500]=within:1000 f32[500]=within:1e-3 f32[2000]=zero i32[500]=zero i32=500
//! run: floats f32[500]=within:1e-37 f32[500]=within:1e-40 f32[2000]=zero i32[500]=zero i32=500

__kernel void integers(__global const long *restrict a, __global const long *restrict b, __global long *restrict out,
                       int n)
{
    for (int i = 0; i < n; i++, out += 8) {
        long x = a[i], y = (b[i] >> (i & 63)) | 2;
        out[0] = x / y;
        out[1] = (uint)x % (uint)y;
        out[2] = (short)x / (char)y + (char)x % (uchar)y;
        out[3] = (ulong)x * y;
        out[4] = (long)(int)x * (short)y;
        out[5] = ((ulong)x >> y) ^ ((uint)x << y);
        out[6] = (x < y) + 2 * ((uchar)x > (ushort)y) + 4 * clz((int)y) + 256 * popcount(x);
        out[7] = (int)x % ((int)y & ~1);
    }
}

__kernel void constants(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        int x = in[i];
        out[6 * i] = x / 7 + x % 10;
        out[6 * i + 1] = (uint)x / 1000 + (uint)x % 3;
        out[6 * i + 2] = x / -12 + x % 16 + x / 8;
        out[6 * i + 3] = (uint)x * 15 + (uint)x * 100003;
        out[6 * i + 4] = (uchar)x / 5 + (char)x / 3;
        out[6 * i + 5] = (short)x * -3 + (uchar)x * (char)(x >> 8);
    }
}

__kernel void floats(__global const float *restrict a, __global const float *restrict b, __global float *restrict out,
                     __global int *restrict whole, int n)
{
    for (int i = 0; i < n; i++) {
        float x = a[i], y = b[i];
        out[4 * i] = x - y;
        out[4 * i + 1] = x * y;
        out[4 * i + 2] = x > y ? -x : y * 0.5f;
        out[4 * i + 3] = (float)(i * 1000003 - 77) + (float)(ulong)as_uint(x);
        whole[i] = (int)x + (x == y) + (uchar)fabs(y * 100.0f);
    }
}
