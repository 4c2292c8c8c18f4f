// Two autorun kernels have no endless loop: one handles a single word and one does nothing at all.
// Right outcome: `triple` restarts after each word, so running `feed` and `drain` together gives
// dst[i] = 3 * src[i]. The run then ends cleanly: no crash, no hang and no deadlock report.

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint raw __attribute__((depth(2)));
channel uint scaled __attribute__((depth(2)));

__attribute__((max_global_work_dim(0), autorun))
__kernel void triple(void)
{
    write_channel_intel(scaled, 3 * read_channel_intel(raw));
}

__attribute__((max_global_work_dim(0), autorun))
__kernel void placeholder(void)
{
}

__kernel void feed(__global const uint *restrict src, int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(raw, src[i]);
}

__kernel void drain(__global uint *restrict dst, int n)
{
    for (int i = 0; i < n; i++)
        dst[i] = read_channel_intel(scaled);
}

//! run: feed u32[100]=ramp:1 100 and drain u32[100]=zero 100
//! result: dst = 0,3,6,9,12,15
//! check: clean
//! run: drain u32[100]=zero 100
//! fails: autorun_returns.cl:30: warning: kernel `drain` is waiting
//! fails: `triple` waits to read from empty channel `raw` (0 of 2), written by `feed`, which is not running
