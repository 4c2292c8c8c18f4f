__kernel void bit_counts(__global const uint *restrict in, __global uchar *restrict out, int n) {
  for (int i = 0; i < n; i++) out[i] = popcount(in[i]) + clz(in[i]);
}
