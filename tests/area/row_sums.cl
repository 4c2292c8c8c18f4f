__kernel void row_sums(__global const uchar *restrict in, __global int *restrict out, int rows, int columns) {
  for (int row = 0; row < rows; row++) {
    int sum = 0;
    for (int column = 0; column < columns; column++) sum += in[row * columns + column];
    out[row] = sum;
  }
}
