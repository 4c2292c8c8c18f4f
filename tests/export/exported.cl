#pragma OPENCL EXTENSION cl_intel_channels : enable
channel ushort samples __attribute__((io("rx")));
channel ushort results __attribute__((io("tx")));

// Each store is loaded `lag` iterations later, so the bus must keep the two in order.
__kernel void accumulate(__global uint *data, __global const uint *restrict steps, int lag, int n) {
  for (int i = 0; i < n; i++) data[i + lag] = data[i] + steps[i];
}

__kernel void invert(__global const uint *restrict in, __global uint *restrict out) {
  out[get_global_id(0)] = ~in[get_global_id(0)];
}

__kernel void relay(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(results, read_channel_intel(samples) + i);
}
