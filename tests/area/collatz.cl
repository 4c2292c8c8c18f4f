__kernel void collatz(__global ushort *restrict out, uint first, int n) {
  for (int i = 0; i < n; i++) {
    ushort steps = 0;
    for (uint x = first + i; x > 1; steps++) x = x & 1 ? 3 * x + 1 : x >> 1;
    out[i] = steps;
  }
}
