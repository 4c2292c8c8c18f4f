__kernel void forced_block(__global uchar *restrict out, int seed, int n) {
  uchar __attribute__((memory("BLOCK_RAM"))) few[16];
  for (int i = 0; i < 16; i++) few[i] = seed + i;
  for (int i = 0; i < n; i++) out[i] = few[(i * 3) & 15];
}
