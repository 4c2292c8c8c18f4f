// Shift loops become taps and delay lines, in every form that designs use.

#define W 100

__kernel void box3x3(__global const int *restrict x, __global int *restrict y, int n) {
  int rows[2 * W + 3] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 2 * W + 2; k > 0; k--) rows[k] = rows[k - 1];
    rows[0] = x[i];
    int sum = 0;
#pragma unroll
    for (int p = 0; p < 3; p++)
#pragma unroll
      for (int q = 0; q < 3; q++) sum += rows[p * W + q];
    y[i] = sum;
  }
}
//! run: box3x3 i32[8000]=bits i32[8000]=zero i32=8000
//! cycles: a10gx <= 9200
//! run: box3x3 i32[150]=bits i32[150]=zero i32=150
//! report: * loops[line=7].ii = 1
//! report: * memories[name=rows].kind = shift register
//! report: * memories[name=rows].banks = 2
//! report: * memories[name=rows].bank_depth = 97

// Rows side by side, filled with a value by a nest that is not unrolled, and shifted under a condition.
__kernel void lanes(__global const short *restrict x, __global short *restrict y, short fill, int n) {
  short across[3][50], down[40][2];
  for (int r = 0; r < 3; r++)
    for (int c = 0; c < 50; c++) across[r][c] = fill;
#pragma unroll
  for (int r = 0; r < 40; r++) down[r][0] = down[r][1] = 7;
  for (int i = 0; i < n; i++) {
    if (x[i] & 3) {
#pragma unroll
      for (int r = 0; r < 3; r++) {
#pragma unroll
        for (int c = 0; c < 49; c++) across[r][c] = across[r][c + 1];
        across[r][49] = x[i] + r;
      }
    }
#pragma unroll
    for (int r = 0; r < 39; r++)
#pragma unroll
      for (int c = 0; c < 2; c++) down[r][c] = down[r + 1][c];
    down[39][0] = across[0][0];
    down[39][1] = across[1][20];
    y[i] = down[0][0] + 3 * down[0][1] + across[2][0];
  }
}
//! run: lanes i16[400]=bits i16[400]=zero i16=5 i32=400
//! report: * loops[line=34].ii = 1
//! report: * memories[name=across].banks = 3
//! report: * memories[name=down].banks = 2

float2 delay(float2 in, int depth, float2 *line) {
  line[depth] = in;
  return line[0];
}

void advance(uchar *line, int length, int by) {
#pragma unroll
  for (int k = 0; k < length - by; k++) line[k] = line[k + by];
}

// Helpers share one array, a line moves by several words, and each pass starts afresh.
__kernel void helpers(__global const uchar *restrict x, __global float2 *restrict y, int n) {
  for (int pass = 0; pass < 3; pass++) {
    float2 lines[100] = {0};
    uchar bytes[160] = {0};
    for (int i = 0; i < n; i++) {
      advance(bytes, 160, 4);
#pragma unroll
      for (int k = 0; k < 4; k++) bytes[156 + k] = x[4 * i + k] + pass;
      float2 value = delay((float2)(bytes[0], bytes[3]), 30, lines);
      y[pass * n + i] = delay(value.yx, 60, lines + 31);
#pragma unroll
      for (int k = 0; k < 99; k++) lines[k] = lines[k + 1];
    }
  }
}
//! run: helpers u8[800]=bits f32[1200]=zero i32=200
//! report: * loops[line=72].ii = 1
//! report: * memories[name=lines].kind = shift register
//! report: * memories[name=bytes].banks = 2

// The line is cleared while it runs, feeds itself, and steps twice in some iterations.
__kernel void restarts(__global const int *restrict x, __global int *restrict y, int n) {
  int echo[40] = {0};
  for (int i = 0; i < n; i++) {
    if (x[i] % 97 == 0) {
#pragma unroll
      for (int k = 5; k < 40; k++) echo[k] = i;
    }
#pragma unroll
    for (int twice = 0; twice < 2; twice++) {
      if (twice == 0 || x[i] & 1) {
        int oldest = echo[0];
#pragma unroll
        for (int k = 0; k < 39; k++) echo[k] = echo[k + 1];
        echo[39] = x[i] + oldest;
      }
    }
    y[i] = echo[0];
  }
}
//! run: restarts i32[600]=below:1000 i32[600]=zero i32=600
//! report: * memories[name=echo].kind = shift register

// Each word is overwritten before it is read, so this copies one word to all: it is no shift.
__kernel void smear(__global const int *restrict x, __global int *restrict y, int n) {
  int same[40] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 0; k < 39; k++) same[k + 1] = same[k];
    same[0] = x[i];
    y[i] = same[39];
  }
}
//! run: smear i32[60]=bits i32[60]=zero i32=60
//! report: * memories[name=same].kind = array

// The loop is unrolled, so the line steps three times in an iteration.
__kernel void thrice(__global const int *restrict x, __global int *restrict y, int n) {
  int triple[200] = {0};
#pragma unroll 3
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 0; k < 199; k++) triple[k] = triple[k + 1];
    triple[199] = x[i];
    y[i] = triple[0] - triple[199];
  }
}
//! run: thrice i32[700]=bits i32[700]=zero i32=700
//! report: * loops[line=128].ii = 1
//! report: * memories[name=triple].banks = 3

// The width of a row is known only at run time.
__kernel void any_width(__global const int *restrict x, __global int *restrict y, int width, int n) {
  int above[500] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 499; k > 0; k--) above[k] = above[k - 1];
    above[0] = x[i];
    y[i] = above[0] - above[width];
  }
}
//! run: any_width i32[1200]=bits i32[1200]=zero i32=123 i32=1200
//! run: any_width i32[1200]=bits i32[1200]=zero i32=1 i32=1200
//! run: any_width i32[1200]=bits i32[1200]=zero i32=499 i32=1200
//! report: a10gx loops[line=142].ii = 1
