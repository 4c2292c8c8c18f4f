// The sender writes 1000 words before the checksum, but the receiver wants the checksum first.
// Right outcome: emulator and simulator honour the declared depths and report a deadlock naming
// both channels: `sender` at line 20 on full `payload`, `receiver` at line 28 on empty `checksum`.
// With depth(1000) on `payload` the run completes.

#pragma OPENCL EXTENSION cl_intel_channels : enable

#define LENGTH 1000

channel uint payload __attribute__((depth(16)));
channel uint checksum __attribute__((depth(1)));

__kernel void sender(__global const uint *restrict src)
{
    uint sum = 0;

    for (int i = 0; i < LENGTH; i++) {
        uint word = src[i];
        sum += word;
        write_channel_intel(payload, word);
    }
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    write_channel_intel(checksum, sum);
}

__kernel void receiver(__global uint *restrict dst)
{
    uint sum = read_channel_intel(checksum);
    mem_fence(CLK_CHANNEL_MEM_FENCE);

    for (int i = 0; i < LENGTH; i++)
        dst[i] = read_channel_intel(payload) ^ sum;
}

//! run: sender u32[1000]=bits and receiver u32[1000]=zero
//! fails: error: deadlock
//! fails: depth_hides_deadlock.cl:20: note: `sender` waits to write to full channel `payload` (16 of 16)
//! fails: depth_hides_deadlock.cl:28: note: `receiver` waits to read from empty channel `checksum` (0 of 1)
//! fails: give `payload` depth(1000)
