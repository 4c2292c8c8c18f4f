__kernel void small_ram(__global const int *restrict in, __global int *restrict out, int n) {
  int recent[32];
  for (int i = 0; i < 32; i++) recent[i] = i;
  for (int i = 0; i < n; i++) {
    int x = in[i];
    out[i] = recent[x & 31];
    recent[i & 31] = x;
  }
}
