#include "library.h"

uint reverse(uint word) {
  uint reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (word >> bit & 1) << (31 - bit);
  return reversed;
}

Pair scale(Pair pair, uchar2 factors) { return (Pair){pair.low * factors.x, pair.high + factors.y}; }
