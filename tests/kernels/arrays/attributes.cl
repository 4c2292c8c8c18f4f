// Memory attributes are obeyed.
//! not portable: PoCL does not know the attributes

__kernel void shapes(__global const int *restrict x, __global int *restrict y) {
  int ten[100][10] __attribute__((numbanks(10)));
  int high[256] __attribute__((bank_bits(7, 6), bankwidth(4), memory("BLOCK_RAM")));
  int wide[256] __attribute__((numbanks(2), bankwidth(16), memory("MLAB")));
  int single[100] __attribute__((numbanks(1), max_replicates(1), force_pow2_depth(1)));
  int flops[12] __attribute__((register));
  for (int i = 0; i < 1000; i++) {
    ten[i / 10][i % 10] = high[i & 255] = wide[i & 255] = x[i];
    single[i % 100] = flops[i % 12] = x[i];
  }
  for (int i = 0; i < 99; i++) {
    int sum = high[x[i] & 255] + wide[x[i] >> 8 & 255] + single[i] + single[i + 1] + flops[i % 12];
#pragma unroll
    for (int c = 0; c < 10; c++) sum += ten[i][c] << c;
    y[i] = sum;
  }
}
//! run: shapes i32[1000]=bits i32[99]=zero
//! report: * memories[name=ten].banks = 10
//! report: * memories[name=high].banks = 4
//! report: * memories[name=high].implementation = block_ram
//! report: * memories[name=wide].banks = 2
//! report: * memories[name=wide].bank_width_bits = 128
//! report: * memories[name=wide].implementation = lut_ram
//! report: * memories[name=single].replicates = 1
//! report: * memories[name=single].bank_depth = 128
//! report: * memories[name=flops].implementation = registers
//! report: * loops[line=14].ii = 2

// The three indices are often equal, and then the last store wins.
__kernel void one_port(__global const int *restrict at, __global int *restrict y) {
  int pinned[8] __attribute__((memory, numbanks(1), singlepump, numwriteports(1), simple_dual_port)) = {0};
  for (int i = 0; i < 100; i++) {
    pinned[at[i] & 7] = i;
    pinned[at[i] >> 1 & 7] = i + 1000;
    pinned[at[i] >> 2 & 7] = i + 2000;
  }
  for (int i = 0; i < 8; i++) y[i] = pinned[i];
}
//! run: one_port i32[100]=bits i32[8]=zero
//! report: * loops[line=36].ii = 3
//! report: * loops[line=36].limit.kind = port
//! report: * memories[name=pinned].stall_free = true

__kernel void merged(__global const int *restrict x, __global int *restrict y, int jobs) {
  short left[128] __attribute__((merge("pair", "width"))), right[128] __attribute__((merge("pair", "width")));
  for (int i = 0; i < 128; i++) left[i] = x[i], right[i] = x[i] >> 16;
  for (int job = 0; job < jobs; job++) {
    int lower[100] __attribute__((merge("stack", "depth"), private_copies(3)));
    int upper[20] __attribute__((merge("stack", "depth")));
    for (int i = 0; i < 100; i++) lower[i] = x[i] + job;
    for (int i = 0; i < 20; i++) upper[i] = x[i] - job;
    for (int i = 0; i < 100; i++) y[100 * job + i] = lower[99 - i] + upper[i % 20] + left[i] * right[i];
  }
}
//! run: merged i32[128]=bits i32[500]=zero i32=5
//! report: * memories[name=left].bank_width_bits = 32
//! report: * memories[name=right].bank_width_bits = 32
//! report: * memories[name=upper].copies = 3

typedef struct {
  int count;
  int banked[64] __attribute__((numbanks(4), bankwidth(4)));
  short few[6] __attribute__((register));
  int plain[10];
} State;

__kernel void members(__global const int *restrict x, __global int *restrict y, int n) {
  State state = {0};
  for (int i = 0; i < n; i++) {
    state.banked[x[i] & 63] += i;
    state.few[i % 6] = x[i];
    state.plain[i % 10] = ++state.count;
  }
  for (int i = 0; i < n; i++) y[i] = state.banked[i] + state.few[i % 6] + state.plain[i % 10];
}
//! run: members i32[64]=bits i32[64]=zero i32=64
//! report: * memories[bank_depth=16].banks = 4
