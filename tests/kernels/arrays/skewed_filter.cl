// In a strict sum, each tap is needed later than the one before. The taps wait as one chain, not in a line each.
//! run: filter f32[300]=within:9 f32[300]=zero i32=300
//! report: * loops[line=10].ii = 1
//! report: * area.ram_blocks <= 6

#define TAPS 36

kernel void filter(global const float *restrict x, global float *restrict y, int n) {
  float window[TAPS] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int t = TAPS - 1; t > 0; t--) window[t] = window[t - 1];
    window[0] = x[i];
    float sum = 0;
#pragma unroll
    for (int t = 0; t < TAPS; t++) sum += window[t] * (t % 7 + 0.3f);
    y[i] = sum;
  }
}
