__kernel void gather(__global const int *restrict index, __global const short *restrict in, __global short *restrict out) {
  out[get_global_id(0)] = in[index[get_global_id(0)]];
}
