// The copies at the ends have calls to neighbours that do not exist, under conditions that never hold for them.
//! run: deal u32[12]=bits i32=12 and gather u32[12]=zero i32=12
//! check: clean
//! boards: ecp5-ddr
#pragma OPENCL EXTENSION cl_intel_channels : enable

#define CELLS 3

channel uint dealt[CELLS] __attribute__((depth(2)));
channel uint kept[CELLS] __attribute__((depth(2)));
channel uint gathered[CELLS];

__kernel void deal(__global const uint *restrict in, int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(dealt[0], in[i]);
}

// Keeps the first word of each round, and passes on the others.
__attribute__((max_global_work_dim(0), autorun, num_compute_units(CELLS)))
__kernel void keep(void)
{
    const int at = get_compute_id(0);
    int turn = at;
    while (true) {
        if (turn < CELLS) {
            bool is_valid;
            uint word = read_channel_nb_intel(dealt[at], &is_valid);
            if (turn < at + 1 && is_valid)
                write_channel_intel(kept[at], word + at);
            else if (is_valid)
                write_channel_intel(dealt[at + 1], word);
            turn += is_valid;
        } else {
            turn = at;
        }
    }
}

// Passes on the words of the cells before it, and then its own.
__attribute__((max_global_work_dim(0), autorun, num_compute_units(CELLS)))
__kernel void pass(void)
{
    const int at = get_compute_id(0);
    for (int left = at; left >= 0; left--)
        write_channel_intel(gathered[at], left ? read_channel_intel(gathered[at - 1]) : read_channel_intel(kept[at]));
}

__kernel void gather(__global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = read_channel_intel(gathered[CELLS - 1]);
}
