// Each loop needs the result of a poll for its next iteration, and still makes one in every cycle.
//! run: feed u32[4000]=bits i32=4000 and gather u32[4000]=zero i32=4000
//! cycles: a10gx <= 4600
//! cycles: ecp5-ddr <= 4600
//! report: * loops[line=16].ii = 1
//! report: * loops[line=27].ii = 1
//! report: * loops[line=38].ii = 1
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint raw;
channel uint first __attribute__((depth(1)));
channel uint second;

__kernel void feed(__global const uint *restrict in, int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(raw, in[i]);
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(2)))
__kernel void relay(void)
{
    const bool is_first = get_compute_id(0) == 0;
    bool has_word = false;
    uint word = 0;

    while (true) {
        if (!has_word)
            word = is_first ? read_channel_nb_intel(raw, &has_word) : read_channel_nb_intel(first, &has_word);
        if (has_word)
            has_word = !(is_first ? write_channel_nb_intel(first, word) : write_channel_nb_intel(second, word));
    }
}

__kernel void gather(__global uint *restrict out, int n)
{
    int count = 0;
    while (count < n) {
        bool is_valid;
        uint word = read_channel_nb_intel(second, &is_valid);
        if (is_valid)
            out[count++] = word;
    }
}
