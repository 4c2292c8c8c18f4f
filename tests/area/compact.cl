__kernel void compact(__global const int *restrict in, __global int *restrict out, int least, int n) {
  for (int i = 0, kept = 0; i < n; i++)
    if (in[i] >= least) out[kept++] = in[i];
}
