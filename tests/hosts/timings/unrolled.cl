// The kernels that `make bench BENCH=scaling` builds, each under its own macro, with LANES copies of a loop's body.
#define BUFFERS global const int *restrict x, global int *restrict y
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)

#ifdef FILTER
kernel void filter(global const FILTER *restrict x, global FILTER *restrict y, int n) {
  FILTER window[LANES] = {0};
  for (int i = 0; i < n; i++) {
    FILTER carried = x[i], sum = 0;
    EACH_LANE {
      FILTER next = window[lane];
      window[lane] = carried;
      sum += carried * (lane + 3);
      carried = next;
    }
    y[i] = sum;
  }
}
#elif defined(PREFIXES)
kernel void prefixes(BUFFERS, int n) {
  int sum = 0;
#pragma unroll LANES
  for (int i = 0; i < n; i++) y[i] = sum += x[i];
}
#elif defined(STRIDED)
kernel void strided(BUFFERS, int n) {
  for (int i = 0; i < n; i++) EACH_LANE y[lane * n + i] = x[lane * n + i] + lane;
}
#elif defined(OVERLAPPING)
kernel void overlapping(global const int *x, global int *y, int n) {
#pragma unroll LANES
  for (int i = 0; i < n; i++) y[i] = x[i] + 1;
}
#elif defined(HISTOGRAM)
kernel void histogram(BUFFERS, int n) {
  int bins[256] = {0};
  for (int round = 0; round < n; round++) {
#pragma unroll LANES
    for (int i = 0; i < n; i++) bins[x[i] & 255] += round;
  }
  for (int i = 0; i < 256; i++) y[i] = bins[i];
}
#elif defined(TAP)
kernel void tap(BUFFERS, int n) {
  int window[LANES + 1] __attribute__((register));
  for (int i = 0; i < n; i++) {
    EACH_LANE window[lane] = window[lane + 1];
    window[LANES] = x[i];
    y[i] = window[(uint)x[i] % LANES];
  }
}
#elif defined(LOOPS)
kernel void loops(BUFFERS, int n) {
  int hash = *x;
  EACH_LANE for (int i = 0; i < n; i++) hash = hash * 3 + (i ^ lane);
  *y = hash;
}
#elif defined(BARRIERS)
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void barriers(BUFFERS) {
  local int shared[64];
  int own = get_local_id(0), sum = x[get_global_id(0)];
  EACH_LANE {
    shared[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += shared[(own + lane) & 63];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y[get_global_id(0)] = sum;
}
#elif defined(CHANNELS)
channel int lanes[LANES];

kernel void sender(int n) {
  for (int i = 0; i < n; i++) EACH_LANE write_channel_intel(lanes[lane], i + lane);
}

kernel void receiver(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) {
    int sum = 0;
    EACH_LANE sum += read_channel_intel(lanes[lane]);
    y[i] = sum;
  }
}
#endif
