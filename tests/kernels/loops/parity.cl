// Recurrences of shifts and exclusive ors take one cycle, however many steps an iteration has.
//! run: masked u32[200]=bits u32[1]=zero i32=200
//! run: branching u8[200]=bits u16[200]=zero i32=200
//! run: scrambler u64=81985529216486895 u64[100]=zero i32=100
//! report: * loops[line=9].ii = 1
//! report: * loops[line=19].ii = 1
kernel void masked(global const uint *restrict x, global uint *restrict result, int n) {
  uint crc = ~0u;
  for (int i = 0; i < n; i++) {
    crc ^= x[i];
#pragma unroll
    for (int b = 0; b < 32; b++) crc = (crc >> 1) ^ (0x82F63B78u & -(crc & 1));
  }
  *result = ~crc;
}

kernel void branching(global const uchar *restrict x, global ushort *restrict sums, int n) {
  ushort crc = 0xffff;
  for (int i = 0; i < n; i++) {
    if (x[i] != 0) {
      crc ^= x[i] << 8;
#pragma unroll
      for (int b = 0; b < 16; b++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
    }
    sums[i] = crc;
  }
}

kernel void scrambler(ulong state, global ulong *restrict out, int n) {
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int b = 0; b < 40; b++) state = state << 1 | (~(state >> 63 ^ state >> 2 ^ state) & 1);
    out[i] = state;
  }
}
