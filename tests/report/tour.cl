// A small design with something for each view: a channel, a banked array, and loops that miss II 1.
#pragma OPENCL EXTENSION cl_intel_channels : enable

#define ROWS 512
#define COLUMNS 10

channel float scores __attribute__((depth(32)));

__kernel void score(__global const float *restrict weights,
                    __global const ushort *restrict picks, int n)
{
    float table[ROWS][COLUMNS];

    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            table[row][column] = weights[row * COLUMNS + column];

    for (int i = 0; i < n; i++) {
        int row = picks[i] % ROWS;
        float best = 0.0f;
        #pragma unroll
        for (int column = 0; column < COLUMNS; column++)
            best = fmax(best, table[row][column]);
        write_channel_intel(scores, best);
    }
}

__kernel void smooth(__global float *restrict out, int n)
{
    float level = 0.0f;

    for (int i = 0; i < n; i++) {
        float faded = level * 0.875f;
        level = faded + read_channel_intel(scores);
        out[i] = level;
    }
}

__kernel void scatter(__global const int *restrict slots,
                      __global int *restrict totals, int n)
{
    for (int i = 0; i < n; i++)
        totals[slots[i]] += i;
}
