__kernel void deep_bytes(__global uchar *restrict out, uint step, int n) {
  uchar kept[40000];
  for (int i = 0; i < n; i++) kept[i] = i ^ i >> 8;
  for (int i = 0, at = 0; i < n; i++, at += step) out[i] = kept[at & 32767];
}
