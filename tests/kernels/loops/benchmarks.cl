//! run: vadd_f32 f32[4096]=within:9 f32[4096]=within:9 f32[4096]=zero
//! run: dot_i32 i32[4096]=below:99 i32[4096]=below:99 i32[1]=zero
//! run: dot_f32 f32[4096]=within:9 f32[4096]=within:9 f32[1]=zero
//! run: fir16 i32[4096]=below:999 i32[16]=below:99 i32[4096]=zero
//! run: histogram u8[4096]=bits i32[256]=below:9
//! run: gemm32 i32[1024]=below:99 i32[1024]=below:99 i32[1024]=zero
//! run: stencil3x3 i32[4096]=below:99 i32[9]=below:9 i32[4096]=zero
//! run: spmv i32[257]=steps:17 i32[2600]=below:256 i32[2600]=below:99 i32[256]=below:99 i32[256]=zero
//! run: crc32 u8[4096]=bits u32[1]=zero
#include "../../../examples/bench/crc32.cl"
#include "../../../examples/bench/dot_f32.cl"
#include "../../../examples/bench/dot_i32.cl"
#include "../../../examples/bench/fir16.cl"
#include "../../../examples/bench/gemm32.cl"
#include "../../../examples/bench/histogram.cl"
#include "../../../examples/bench/spmv.cl"
#include "../../../examples/bench/stencil3x3.cl"
#include "../../../examples/bench/vadd_f32.cl"
