__kernel void convert(__global int *restrict out, int first, float scale, int n) {
  for (int i = 0; i < n; i++) out[i] = (int)((float)(first + i) * scale);
}
