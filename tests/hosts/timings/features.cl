// The kernels that `make bench BENCH="scaling breadth"` times.
channel int numbers;

kernel void scale(global float *restrict x) { x[get_global_id(0)] *= 2; }

kernel void count(int n) {
  for (int i = 0; i < n; i += 64) printf("%d %f\n", i, i * 0.5f);
}

kernel void sender(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(numbers, i);
}

kernel void receiver(global int *restrict total, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += read_channel_intel(numbers);
  *total = sum;
}

#ifdef LANES
kernel void filter(global const SAMPLE *restrict x, global SAMPLE *restrict y, int n) {
  SAMPLE window[LANES] = {0};
  for (int i = 0; i < n; i++) {
    SAMPLE carried = x[i], sum = 0;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      SAMPLE next = window[lane];
      window[lane] = carried;
      sum += carried * (lane + 3);
      carried = next;
    }
    y[i] = sum;
  }
}
#endif
