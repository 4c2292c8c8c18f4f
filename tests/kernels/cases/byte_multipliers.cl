// 64 lanes of 16 signed 8-bit products: 1024 multipliers, which C promotes to 32 bits.
// Right outcome on an Arria 10 GX 1150 (1518 DSP blocks, two multipliers each): the loop at line 22
// has II 1 and line 28 takes at most 512 DSP blocks, with no multiplier built from logic.

#define LANES 64
#define TAPS 16

__kernel void correlate(__global const char *restrict weights,
                        __global const char *restrict src,
                        __global uint *restrict dst,
                        int n)
{
    char w[LANES][TAPS] __attribute__((register));
    uint totals[LANES] __attribute__((register)) = {0};

    for (int lane = 0; lane < LANES; lane++) {
        #pragma unroll
        for (int t = 0; t < TAPS; t++)
            w[lane][t] = weights[lane * TAPS + t];
    }

    for (int i = 0; i < n; i++) {
        #pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            int dot = 0;
            #pragma unroll
            for (int t = 0; t < TAPS; t++)
                dot += w[lane][t] * src[i * TAPS + t];
            totals[lane] += (uint)abs(dot);
        }
    }

    for (int lane = 0; lane < LANES; lane++)
        dst[lane] = totals[lane];
}

//! boards: a10gx
//! run: correlate i8[1024]=bits i8[320]=bits u32[64]=zero i32=20
//! report: a10gx loops[line=22].ii = 1
//! report: a10gx area.dsps <= 512
