__kernel void add(__global const int *restrict x, __global const int *restrict y, __global int *restrict sum) {
  sum[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
}

// It never ends if `n` is negative.
__kernel void fill(__global uchar *bytes, int start, int mask, int n) {
  for (uint i = 0; (i & 0xffffff) != n; i++) bytes[start + (i & mask)] = i;
  printf("filled %d\n", n);
}
