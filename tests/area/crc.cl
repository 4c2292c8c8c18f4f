__kernel void crc(__global const uchar *restrict in, __global uint *restrict out, int n) {
  uint crc = ~0u;
  for (int i = 0; i < n; i++) {
    crc ^= in[i];
#pragma unroll
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
  }
  *out = ~crc;
}
