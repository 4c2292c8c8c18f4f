__kernel void line_buffer(__global const uchar *restrict in, __global uchar *restrict out, int n) {
  uchar rows[2 * 640 + 3];
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int j = 2 * 640 + 2; j > 0; j--) rows[j] = rows[j - 1];
    rows[0] = in[i];
    out[i] = (rows[1] + rows[640] + rows[642] + rows[1281]) >> 2;
  }
}
