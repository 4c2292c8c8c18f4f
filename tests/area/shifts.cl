__kernel void shifts(__global uint *restrict out, uint a, uint b, int n) {
  for (int i = 0; i < n; i++) out[i] = rotate(a + i, b + i) ^ (uint)((int)(b - i) >> (i & 31));
}
