// Integer counters in on-chip RAM are bumped at data-dependent addresses, which may repeat at once.
// Right outcome, with no pragma: the loop at line 16 has II 1 by forwarding recent stores, with no
// arbitration. Counts are exact for any input; n equal keys leave n in one bin.

#define BINS 2048

__kernel void tally(__global const uint *restrict keys,
                    __global uint *restrict dst,
                    int n)
{
    uint counts[BINS];

    for (int b = 0; b < BINS; b++)
        counts[b] = 0;

    for (int i = 0; i < n; i++)
        counts[keys[i] % BINS] += 1;

    for (int b = 0; b < BINS; b++)
        dst[b] = counts[b];
}

//! run: tally u32[20000]=runs:5000 u32[2048]=zero i32=20000
//! cycles: a10gx <= 24900
//! cycles: ecp5-ddr <= 24900
//! run: tally u32[500]=zero u32[2048]=zero i32=500
//! report: * loops[line=16].ii = 1
