__kernel void blend(__global const uchar *restrict a, __global const uchar *restrict b, __global uchar *restrict out,
                    int wa, int wb, int n) {
  for (int i = 0; i < n; i++) out[i] = clamp((a[i] * wa + b[i] * wb) >> 8, 0, 255);
}
