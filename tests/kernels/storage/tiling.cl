// RAMs and ROMs that take several tiles, in depth and in width.
//! boards: de10nano
//! run: tiles i64[1500]=zero i32=1500 i32=77
//! run: sparse u32[1024]=zero i32=1024 i32=77
//! report: de10nano memories[name=gaps].ram_blocks = 1
//! report: de10nano memories[name=words].ram_blocks = 3
#define ONE(i) (((i) * (i) * 40503u) >> 7 & 0xffff)
#define FOUR(i) ONE(i), ONE(i + 1), ONE(i + 2), ONE(i + 3)
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define ROW(i) SIXTEEN(i), SIXTEEN(i + 16), SIXTEEN(i + 32), SIXTEEN(i + 48)
#define PAGE(i) ROW(i), ROW(i + 64), ROW(i + 128), ROW(i + 192)
__constant ushort pages[1280] = {PAGE(0), PAGE(256), PAGE(512), PAGE(768), PAGE(1024)};
__constant ushort rows[64] = {ROW(7)};

__kernel void tiles(__global long *restrict out, int n, int seed) {
  long wide[1500];
  short __attribute__((memory("MLAB"))) shallow[96];
  uchar __attribute__((memory("BLOCK_RAM"))) tiny[16];
  for (int i = 0; i < n; i++) {
    wide[i] = (long)(seed * i) << 29 ^ ~i;
    if (i < 96) shallow[i] = seed + 601 * i;
    if (i < 16) tiny[i] = seed - i;
  }
  for (int i = 0; i < n; i++)
    out[i] = wide[n - 1 - i] + pages[(i & 1023) + (i >> 3)] + rows[i & 63] + shallow[(i & 63) + (i >> 6)] + tiny[i & 15];
}

// Bits that are always zero are not stored.
__constant uint words[1280] = {PAGE(1), PAGE(256), PAGE(512), PAGE(768), PAGE(1024)};

__kernel void sparse(__global uint *restrict out, int n, int seed) {
  uint gaps[1024];
  for (int i = 0; i < n; i++) gaps[i] = (seed * i & 0x1f) << 3 | (i + seed & 0x1f) << 24;
  for (int i = 0; i < n; i++) out[i] = gaps[n - 1 - i] + words[i + (i >> 2)];
}
