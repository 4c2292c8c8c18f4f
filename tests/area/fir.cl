__kernel void fir(__global const short *restrict in, __global int *restrict out, short4 taps, int n) {
  short4 window = 0;
  for (int i = 0; i < n; i++) {
    window = (short4)(in[i], window.s012);
    out[i] = window.x * taps.x + window.y * taps.y + window.z * taps.z + window.w * taps.w;
  }
}
