#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int words __attribute__((depth(1000)));

__kernel void produce(int seed, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(words, seed + i);
}

__kernel void consume(__global int *restrict out, int n) {
  for (int i = 0; i < n; i++) out[i] = read_channel_intel(words);
}
