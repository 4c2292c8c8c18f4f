// A long unrolled loop that reads a shift register shows its taps, and is no computed index.
//! run: every_tap i32[600]=below:99 i32[600]=zero i32=600
//! report: * loops[line=15].ii = 1
//! report: * memories[name=window].kind = shift register
//! run: sparse_taps i32[2000]=bits i32[2000]=zero i32=2000
//! report: * loops[line=29].ii = 1
//! report: * memories[name=line].kind = shift register
//! run: clears_as_it_sums i32[200]=bits i32[200]=zero i32=200
//! report: * loops[line=43].ii = 1

#define TAPS 48

kernel void every_tap(global const int *restrict x, global int *restrict y, int n) {
  int window[TAPS] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int t = TAPS - 1; t > 0; t--) window[t] = window[t - 1];
    window[0] = x[i];
    int sum = 0;
#pragma unroll
    for (int t = 0; t < TAPS; t++) sum += window[t] * (t % 7 + 1);
    y[i] = sum;
  }
}

kernel void sparse_taps(global const int *restrict x, global int *restrict y, int n) {
  int line[32 * 20] = {0};
  // Every twentieth word.
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int t = 0; t < 32 * 20 - 1; t++) line[t] = line[t + 1];
    line[32 * 20 - 1] = x[i];
    int sum = 0;
#pragma unroll
    for (int t = 0; t < 32; t++) sum ^= line[20 * t] + t;
    y[i] = sum;
  }
}

kernel void clears_as_it_sums(global const int *restrict x, global int *restrict y, int n) {
  int recent[TAPS] = {0};
  int marks[TAPS] = {1};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int t = TAPS - 1; t > 0; t--) recent[t] = recent[t - 1];
    recent[0] = x[i];
    int sum = marks[0];
#pragma unroll
    for (int t = 0; t < TAPS; t++) {
      sum += recent[t];
      marks[t] = i;
    }
    y[i] = sum;
  }
}

kernel void partial_sums(global const double *restrict x, global double *restrict y, int n) {
  double partial[TAPS + 1] = {0};
  for (int i = 0; i < n; i++) {
    partial[TAPS] = partial[0] + x[i];
#pragma unroll
    for (int t = 0; t < TAPS; t++) partial[t] = partial[t + 1];
  }
  double total = 0;
#pragma unroll
  for (int t = 0; t < TAPS; t++) total += partial[t];
  *y = total;
}
//! run: partial_sums f64[300]=within:9 f64[1]=zero i32=300
//! report: * loops[line=59].ii = 1
//! run: partial_sums f64[300]=within:9 f64[1]=zero i32=20
