#include "library.h"

__kernel void k(__global const uint *restrict in, __global uint *restrict out, __global uint *restrict witness, int n) {
  Pair pair = {1, 0};
  for (int i = 0; i < n; i++) {
    pair = scale((Pair){pair.low + reverse(in[i]), pair.high}, (uchar2)(3, i));
    out[i] = pair.low ^ pair.high;
  }
  *witness = reverse(6);
}
