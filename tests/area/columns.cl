__kernel void columns(__global int *restrict out, int seed, int n) {
  int table[512][7];
  for (int i = 0; i < 512; i++) {
#pragma unroll
    for (int j = 0; j < 7; j++) table[i][j] = (seed + i) ^ (seed >> (j + 1));
  }
  for (int i = 0; i < n; i++) {
    int sum = 0;
#pragma unroll
    for (int j = 0; j < 7; j++) sum += table[(i * 5) & 511][j];
    out[i] = sum;
  }
}
