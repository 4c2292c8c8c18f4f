// Column totals are added into an array that is never cleared, so they depend on what RAM held.
// Right outcome: for rows >= 1 the emulator reports a read of uninitialised `totals[0]` at line 15
// and points to the declaration at line 11. It must not quietly supply zeros.

#define COLS 128

__kernel void column_totals(__global const uint *restrict src,
                            __global uint *restrict dst,
                            int rows)
{
    uint totals[COLS];

    for (int r = 0; r < rows; r++)
        for (int c = 0; c < COLS; c++)
            totals[c] += src[r * COLS + c];

    for (int c = 0; c < COLS; c++)
        dst[c] = totals[c];
}

//! boards: a10gx
//! not portable: its result is undefined
//! run: column_totals u32[256]=bits u32[128]=zero 2
//! check: uninitialised_read.cl:15: error: kernel `column_totals` reads uninitialised `totals[0]`
//! check: uninitialised_read.cl:11: note: `totals` is declared here
