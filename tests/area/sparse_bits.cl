__kernel void sparse_bits(__global const uchar *restrict in, __global int *restrict out, int n) {
  int kept[4096];
  for (int i = 0; i < n; i++) kept[i] = in[i] << 4;
  for (int i = 0; i < n; i++) out[i] = kept[n - 1 - i] + i;
}
