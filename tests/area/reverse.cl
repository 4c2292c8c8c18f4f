__kernel void reverse(__global const int *restrict in, __global int *restrict out, int n) {
  int kept[3000];
  for (int i = 0; i < n; i++) kept[i] = in[i];
  for (int i = 0; i < n; i++) out[i] = kept[n - 1 - i];
}
