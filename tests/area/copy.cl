__kernel void copy(__global const int *restrict in, __global int *restrict out, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i];
}
