// The kernels that `make bench BENCH=breadth` times.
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
