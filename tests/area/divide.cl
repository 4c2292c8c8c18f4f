__kernel void divide(__global ushort *restrict out, ushort start, ushort by, int n) {
  for (int i = 0; i < n; i++) out[i] = (ushort)(start + i) / by;
}
