// A mesh of SIDE x SIDE multipliers. Each passes its operands on, and sends its sums down its column.
#pragma OPENCL EXTENSION cl_intel_channels : enable

#ifndef SIDE
#define SIDE 32
#endif

channel short across[SIDE][SIDE];
channel int down[SIDE + 1][SIDE];

__kernel void feed(__global const short *restrict in, int n)
{
    for (int i = 0; i < n; i++) {
        #pragma unroll
        for (int k = 0; k < SIDE; k++) {
            write_channel_intel(across[k][0], in[i * SIDE + k]);
            write_channel_intel(down[0][k], 0);
        }
    }
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(SIDE, SIDE)))
__kernel void cell(void)
{
    const int y = get_compute_id(0), x = get_compute_id(1);
    short before = 1;

    while (true) {
        short value = read_channel_intel(across[y][x]);
        int sum = read_channel_intel(down[y][x]);
        if (x < SIDE - 1)
            write_channel_intel(across[y][x + 1], value);
        write_channel_intel(down[y + 1][x], sum + value * before);
        before = value;
    }
}

__kernel void drain(__global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        #pragma unroll
        for (int k = 0; k < SIDE; k++)
            out[i * SIDE + k] = read_channel_intel(down[SIDE][k]);
    }
}
