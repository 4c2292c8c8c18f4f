__kernel void count(__global const uchar *restrict in, __global uint *restrict out, int n) {
  __local uint bins[2048];
  for (int i = 0; i < 2048; i++) bins[i] = i;
  for (int i = 0; i < n; i++) bins[in[i] * 7] += 1;
  for (int i = 0; i < 2048; i++) out[i] = bins[i];
}

__kernel void halve(__global ushort *x) { x[get_global_id(0)] /= 2; }
