__kernel void hash(__global uint *restrict out, uint seed, int n) {
  for (int i = 0; i < n; i++) {
    uint h = seed + i;
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    out[i] = h ^ h >> 16;
  }
}
