#define ONE(i) (((i) * (i) * 40503u) >> 7 & 0xffff)
#define FOUR(i) ONE(i), ONE(i + 1), ONE(i + 2), ONE(i + 3)
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define ROW(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)
#define PAGE(i) ROW(i), ROW(i + 64), ROW(i + 128), ROW(i + 192)
__constant ushort table[1280] = {PAGE(0), PAGE(256), PAGE(512), PAGE(768), PAGE(1024)};

__kernel void rom(__global const ushort *restrict in, __global ushort *restrict out, int n) {
  for (int i = 0; i < n; i++) out[i] = table[in[i] & 1023] ^ table[256 + (in[i] >> 6)];
}
