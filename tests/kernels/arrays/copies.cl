// Iterations, work-items and work-groups take copies of an array in turn, so one fills while another reads.

__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void transpose(__global const int *restrict x, __global int *restrict y) {
  __local int tile[16][16];
  int column = get_local_id(0), row = get_local_id(1), base = get_group_id(0) * 256;
  tile[row][column] = x[base + row * 16 + column];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[base + row * 16 + column] = tile[column][row];
}
//! run: transpose i32[16384]=bits i32[16384]=zero global=1024,16 group=16,16
//! cycles: a10gx <= 18841
//! report: * memories[name=tile].copies = 2

// The tiles are declared outside the loops, but each step overwrites them.
__kernel void product(__global const int *restrict a, __global const int *restrict b, __global int *restrict c, int n) {
  int left[16][16], right[16][16];
  for (int block = 0; block < 3; block++)
    for (int step = 0; step < n; step++) {
      int base = (block * n + step) * 256;
      for (int i = 0; i < 256; i++) {
        left[i / 16][i % 16] = a[base + i];
        right[i / 16][i % 16] = b[base + i];
      }
      for (int i = 0; i < 16; i++)
        for (int j = 0; j < 16; j++) {
          int sum = 0;
#pragma unroll
          for (int k = 0; k < 16; k++) sum += left[i][k] * right[k][j];
          c[base + i * 16 + j] = sum;
        }
    }
}
//! run: product i32[8448]=bits i32[8448]=bits i32[8448]=zero i32=11
//! cycles: a10gx <= 9715
//! report: * memories[name=left].banks = 16
//! report: * memories[name=right].banks = 16
//! report: * memories[name=right].replicates = 1
//! report: * memories[name=right].copies = 2

__kernel void per_item(__global const int *restrict x, __global int *restrict y) {
  int own[12], base = get_global_id(0) * 12;
  for (int i = 0; i < 12; i++) own[i] = x[base + i];
  for (int i = 0; i < 12; i++) y[base + i] = own[(own[i] & 7) + 2];
}
//! run: per_item i32[6000]=bits i32[6000]=zero global=500
//! cycles: a10gx <= 7000

// What one step does not overwrite is read by the next, so there is one copy.
__kernel void lasting(__global const int *restrict x, __global int *restrict y, int n) {
  int kept[32];
  for (int step = 0; step < n; step++) {
    for (int i = 0; i < 32; i++)
      if (step == 0 || x[step * 32 + i] & 1) kept[i] = x[step * 32 + i];
    for (int i = 0; i < 32; i++) y[step * 32 + i] = kept[31 - i];
  }
}
//! run: lasting i32[320]=bits i32[320]=zero i32=10
//! report: * memories[name=kept].copies = 1
