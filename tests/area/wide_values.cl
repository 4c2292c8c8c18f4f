#ifndef STORAGE
#define STORAGE
#endif

// `key` is made before the second load, and is needed after it.
STORAGE __kernel void wide_values(__global const uint2 *restrict keys, __global const uchar *restrict table,
                                  __global uint2 *restrict out, int n) {
  for (int i = 0; i < n; i++) {
    uint2 key = keys[i];
    out[i] = key ^ table[key.x & 0xffff];
  }
}
