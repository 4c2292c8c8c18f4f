__attribute__((pipeline_storage("registers")))
__kernel void in_registers(__global const uchar *restrict index, __global const uchar *restrict in, __global uchar *restrict out, int n) {
  for (int i = 0; i < n; i++) out[i] = in[index[i]] + index[i];
}
