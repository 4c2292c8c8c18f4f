// Banks follow the access pattern, in any number and along any dimension.

__kernel void ten_columns(__global const float *restrict x, __global const int *restrict at, __global float *restrict y) {
  float cols[1024][10], rows[10][1024];
  for (int r = 0; r < 1024; r++)
#pragma unroll
    for (int c = 0; c < 10; c++) cols[r][c] = rows[c][r] = x[r] + c;
  for (int i = 0; i < 100; i++) {
    int r = at[i], bits = 0;
#pragma unroll
    for (int c = 0; c < 10; c++) bits += as_int(cols[r][c]) ^ as_int(rows[c][r]) >> c;
    y[i] = bits;
  }
}
//! run: ten_columns f32[1024]=within:9 i32[100]=below:1024 f32[100]=zero
//! report: * memories[name=cols].banks = 10
//! report: * memories[name=rows].banks = 10
//! report: * memories[name=rows].replicates = 1
//! report: * loops[line=5].ii = 1

// Filled one word at a time, so the store chooses its bank at run time.
__kernel void seven(__global const int *restrict x, __global int *restrict y) {
  int table[512][7];
  for (int i = 0; i < 512 * 7; i++) table[i / 7][i % 7] = x[i];
  for (int r = 0; r < 512; r++) {
    int sum = 0;
#pragma unroll
    for (int c = 0; c < 7; c++) sum += table[511 - r][c] << c;
    y[r] = sum;
  }
}
//! run: seven i32[3584]=bits i32[512]=zero
//! report: a10gx memories[name=table].ram_blocks = 7

__kernel void rotated(__global const int *restrict x, __global int *restrict y, int n) {
  int masked[256][8], modulo[256][5], flipped[256][4];
  for (int r = 0; r < 256; r++) {
    int word = x[r];
#pragma unroll
    for (int c = 0; c < 8; c++) masked[r][(c + r) & 7] = word + c;
#pragma unroll
    for (int c = 0; c < 5; c++) modulo[r][(c + r) % 5] = word - c;
#pragma unroll
    for (int c = 0; c < 4; c++) flipped[r][(c ^ word) & 3] = word ^ c;
  }
  for (int i = 0; i < n; i++) {
    int sum = 0, r = x[i] & 127;
#pragma unroll
    for (int c = 0; c < 8; c++) sum += masked[r + c][(c + i) % 8] >> c;
#pragma unroll
    for (int c = 0; c < 5; c++) sum += modulo[r + c][(c + i) % 5] >> c;
#pragma unroll
    for (int c = 0; c < 4; c++) sum += flipped[r + c][c ^ (i & 3)] >> c;
    y[i] = sum;
  }
}
//! run: rotated i32[256]=bits i32[200]=zero i32=200
//! report: * loops[line=37].ii = 1
//! report: * memories[name=masked].banks = 8
//! report: * memories[name=modulo].banks = 5
//! report: * memories[name=flipped].banks = 4
//! report: * memories[name=masked].replicates = 1
//! report: * memories[name=modulo].replicates = 1
//! report: * memories[name=flipped].replicates = 1

// A window at any place, whose first word may lie before the array.
__kernel void window(__global const int *restrict x, __global const int *restrict at, __global int *restrict y, int n) {
  int line[3000];
  for (int i = 0; i < 3000; i++) line[i] = x[i];
  for (int i = 0; i < n; i++) {
    int p = i < 2 ? i : at[i];
    y[i] = (p > 0 ? line[p - 1] : 0) + 2 * line[p] + 4 * line[p + 1];
  }
}
//! run: window i32[3000]=bits i32[300]=below:2999 i32[300]=zero i32=300
//! report: * memories[name=line].replicates = 1

// Neighbouring words change together, and the changes overlap from one iteration to the next.
__kernel void scatter(__global const int *restrict at, __global int *restrict y, int n) {
  int sums[64];
  for (int i = 0; i < 64; i++) sums[i] = 0;
  for (int i = 0; i < n; i++) {
    int p = at[i];
#pragma unroll
    for (int k = 0; k < 3; k++) sums[p + k] += i << k;
  }
  for (int i = 0; i < 64; i++) y[i] = sums[i];
}
//! run: scatter i32[300]=below:62 i32[64]=zero i32=300
//! report: a10gx loops[line=82].ii = 1

typedef struct {
  int key;
  short tag;
  float weight;
} Entry;

__kernel void records(__global const int *restrict x, __global int *restrict y) {
  Entry entries[512];
  uchar4 pixels[512];
  for (int i = 0; i < 512; i++) {
    entries[i] = (Entry){x[i], x[i] >> 7, i};
    if (x[i] & 1)
      pixels[i] = as_uchar4(x[i]);
    else
      pixels[i] = (uchar4)(i);
  }
  for (int i = 0; i < 512; i++) {
    int p = x[i] & 511;
    y[i] = entries[p].key + entries[511 - p].tag + as_int(entries[i].weight) + as_int(pixels[p].wzyx);
  }
}
//! run: records i32[512]=bits i32[512]=zero
//! report: * loops[line=101].ii = 1
//! report: * memories[name=entries].replicates = 1
//! report: * memories[name=pixels].bank_width_bits = 32

// Each pass reads one half and writes the other, at places that say nothing of each other.
__kernel void halves(__global const int *restrict x, __global int *restrict y, int passes) {
  float buffer[2][64];
  for (int i = 0; i < 64; i++) buffer[0][i] = x[i] & 255;
  int from = 0;
  for (int pass = 0; pass < passes; pass++) {
    for (int i = 0; i < 64; i++) buffer[1 - from][i] = buffer[from][(i * 5 + pass) & 63] + 1.5f;
    from = 1 - from;
  }
  for (int i = 0; i < 64; i++) y[i] = buffer[from][i];
}
//! run: halves i32[64]=bits i32[64]=zero i32=5
//! report: * loops[line=124].ii = 1

__constant short STEPS[12][3] = {{1, 2, 3},    {4, 5, 6},    {7, 8, 9},    {10, 11, 12}, {13, 14, 15}, {16, 17, 18},
                                 {19, 20, 21}, {22, 23, 24}, {25, 26, 27}, {28, 29, 30}, {31, 32, 33}, {34, 35, 36}};

__kernel void lookup(__global const int *restrict at, __global int *restrict y) {
  int r = at[get_global_id(0)];
  y[get_global_id(0)] = STEPS[r][0] + 40 * STEPS[r][1] + 1600 * STEPS[r][2];
}
//! run: lookup i32[64]=below:12 i32[64]=zero global=64
//! report: * memories[name=STEPS].kind = table

// Each lane has a table of its own, and nothing but the declaration bounds its index.
__kernel void lane_tallies(__global const int *restrict x, __global int *restrict y, int n) {
  int tallies[3][50] = {0};
  for (int i = 0; i < n; i++)
#pragma unroll
    for (int k = 0; k < 3; k++) tallies[k][x[3 * i + k]]++;
  for (int i = 0; i < 50; i++) y[i] = tallies[0][i] + 100 * tallies[1][i] + 10000 * tallies[2][i];
}
//! run: lane_tallies i32[600]=below:50 i32[50]=zero i32=200
//! report: a10gx loops[line=145].ii = 1
