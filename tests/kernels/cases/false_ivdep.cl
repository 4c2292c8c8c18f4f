// The pragma promises that dependent iterations are at least 8 apart, but `gap` sets the distance.
// Right outcome: for gap = 3 the emulator reports the pragma at line 16 as broken, naming `cells`,
// the store at line 19 (i = 3), the load at line 18 (i = 6) and distance 3. For gap >= 8, nothing.

#define CELLS 256

__kernel void echo(__global const uint *restrict src,
                   __global uint *restrict dst,
                   uint gap)
{
    uint cells[CELLS];

    for (uint i = 0; i < CELLS; i++)
        cells[i] = src[i];

    #pragma ivdep safelen(8)
    for (uint i = gap; i < CELLS; i++) {
        uint earlier = cells[i - gap];
        cells[i] = earlier + i;
    }

    for (uint i = 0; i < CELLS; i++)
        dst[i] = cells[i];
}

//! boards: a10gx
//! run: echo u32[256]=bits u32[256]=zero u32=8
//! check: clean
//! run: echo u32[256]=bits u32[256]=zero u32=3
//! check: false_ivdep.cl:16: error: this `ivdep` promise is broken: iterations at distance 3 depend on each other through `cells`
//! check: false_ivdep.cl:19: note: the store to `cells[3]` (i = 3)
//! check: false_ivdep.cl:18: note: the load of `cells[3]` (i = 6)
