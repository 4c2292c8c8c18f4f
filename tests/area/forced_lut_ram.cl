__kernel void forced_lut_ram(__global short *restrict out, int seed, int n) {
  short __attribute__((memory("MLAB"))) many[256];
  for (int i = 0; i < 256; i++) many[i] = seed + i;
  for (int i = 0; i < n; i++) out[i] = many[(i * 3) & 255];
}
