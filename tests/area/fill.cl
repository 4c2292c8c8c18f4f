__kernel void fill(__global uint *restrict out, uint seed) { out[get_global_id(0)] = seed ^ get_global_id(0); }
