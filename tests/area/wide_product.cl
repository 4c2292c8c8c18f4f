__kernel void wide_product(__global ulong *restrict out, ulong a, ulong b, int n) {
  for (int i = 0; i < n; i++) out[i] = (a + i) * (b ^ i);
}
