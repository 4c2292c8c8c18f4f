__kernel void histogram(__global const ushort *restrict in, __global uint *restrict out, int n) {
  uint bins[1024];
  for (int i = 0; i < 1024; i++) bins[i] = 0;
  for (int i = 0; i < n; i++) bins[in[i] & 1023]++;
  for (int i = 0; i < 1024; i++) out[i] = bins[i];
}
