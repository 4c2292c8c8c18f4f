__kernel void dot_product(__global const short *restrict a, __global const short *restrict b, __global int *restrict out, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  *out = sum;
}
