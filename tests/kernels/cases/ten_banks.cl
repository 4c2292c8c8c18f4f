// Ten parallel columns are split 8 + 2 over two arrays, because bank counts must be powers of two.
// Right outcome: no error about merging. `wide` keeps 8 banks and `slim` keeps 2, and the loops at
// lines 15 and 23 have II 1 with no arbitration (each pointer choice is constant once unrolled).

#define ROWS 512

__kernel void row_totals(__global const uint *restrict src,
                         __global const uint *restrict picks,
                         __global uint *restrict dst,
                         int n)
{
    __local uint wide[ROWS][8] __attribute__((memory, numbanks(8), bankwidth(4)));
    __local uint slim[ROWS][2] __attribute__((memory, numbanks(2), bankwidth(4)));

    for (int r = 0; r < ROWS; r++) {
        #pragma unroll
        for (int c = 0; c < 10; c++) {
            __local uint *cell = c < 8 ? &wide[r][c] : &slim[r][c - 8];
            *cell = src[10 * r + c];
        }
    }

    for (int i = 0; i < n; i++) {
        uint r = picks[i] % ROWS;
        uint total = 0;
        #pragma unroll
        for (int c = 0; c < 10; c++) {
            __local uint *cell = c < 8 ? &wide[r][c] : &slim[r][c - 8];
            total += *cell;
        }
        dst[i] = total;
    }
}

//! run: row_totals u32[5120]=bits u32[300]=bits u32[300]=zero i32=300
//! report: * loops[line=15].ii = 1
//! report: * loops[line=23].ii = 1
//! report: * memories[name=wide].banks = 8
//! report: * memories[name=slim].banks = 2
