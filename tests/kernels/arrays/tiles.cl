// The classic tiled matrix product: each work-item loads one word of two tiles, then reads a row and a column.

__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void product(__global const int *restrict a, __global const int *restrict b, __global int *restrict c, int n) {
  __local int left[16][16], right[16][16];
  int x = get_local_id(0), y = get_local_id(1), sum = 0;
  for (int t = 0; t < n / 16; t++) {
    left[y][x] = a[get_global_id(1) * n + t * 16 + x];
    right[y][x] = b[(t * 16 + y) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[get_global_id(1) * n + get_global_id(0)] = sum;
}
// 64 tiles, each within 15% of 256 cycles.
//! run: product i32[4096]=bits i32[4096]=bits i32[4096]=zero i32=64 global=64,64 group=16,16
//! cycles: a10gx <= 18841
//! report: * memories[name=left].banks = 16
//! report: * memories[name=right].banks = 16
//! report: * memories[name=left].replicates = 1
//! report: * memories[name=right].replicates = 1
//! report: * memories[name=right].copies = 2

// The same as a task, with the sums in an array.
__kernel void task(__global const float *restrict a, __global const float *restrict b, __global float *restrict c, int n) {
  for (int row = 0; row < n; row += 16)
    for (int column = 0; column < n; column += 16) {
      float sums[16][16];
      for (int step = 0; step < n; step += 16) {
        float across[16][16], down[16][16];
        for (int i = 0; i < 16; i++)
          for (int j = 0; j < 16; j++) {
            across[i][j] = a[(row + i) * n + step + j];
            down[i][j] = b[(step + i) * n + column + j];
          }
        for (int i = 0; i < 16; i++)
          for (int j = 0; j < 16; j++) {
            float sum = step ? sums[i][j] : 0;
#pragma unroll
            for (int k = 0; k < 16; k++) sum += across[i][k] * down[k][j];
            sums[i][j] = sum;
          }
      }
      for (int i = 0; i < 16; i++)
        for (int j = 0; j < 16; j++) c[(row + i) * n + column + j] = sums[i][j];
    }
}
//! run: task f32[4096]=within:4 f32[4096]=within:4 f32[4096]=zero i32=64
//! cycles: a10gx <= 18841

// Four lanes read four whole rows of `narrow` in each cycle. Its banks are tiny, but as values it would cross a queue.
__attribute__((reqd_work_group_size(16, 16, 1), num_simd_work_items(4)))
__kernel void lanes(__global const uint *restrict in, __global uint *restrict out)
{
    __local uint narrow[16][16];
    uint x = get_local_id(0), y = get_local_id(1), at = get_group_id(0) * 256 + y * 16 + x, sum = 0;
    narrow[x][y] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll
    for (int k = 0; k < 16; k++)
        sum += narrow[x][k] << k;
    out[at] = sum + y;
}
//! run: lanes u32[8192]=bits u32[8192]=zero global=512,16 group=16,16
//! cycles: a10gx <= 2700
//! report: a10gx memories[name=narrow].implementation = lut_ram
