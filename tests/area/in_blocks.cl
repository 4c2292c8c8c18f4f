__kernel void in_blocks(__global uint *restrict out, uint seed, uchar by, int n) {
#pragma pipeline_storage block_ram
  for (int i = 0; i < n; i++) {
    uint x = seed ^ seed << 7 ^ i;
    out[i] = x + (ushort)x / by;
  }
}
