//! boards: a10gx
//! run: ask u32[20]=zero 20 and answer 20
//! result: out = 1,2,5,26
//! run: offer 50 and poll u32[1]=zero 50
//! result: sum = 1225
//! run: wait_for u32[1]=zero u32[1]=zero and raise @flag
//! result: seen = 7
//! run: first and second
//! fails: deadlock
//! fails: no depth cures this

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint request, reply, polled, east, west;

__kernel void ask(__global uint *restrict out, int n)
{
    uint x = 0;
    for (int i = 0; i < n; i++) {
        write_channel_intel(request, x);
        out[i] = x = read_channel_intel(reply);
    }
}

__kernel void answer(int n)
{
    for (int i = 0; i < n; i++) {
        uint x = read_channel_intel(request);
        write_channel_intel(reply, x * x + 1);
    }
}

__kernel void offer(uint n)
{
    for (uint i = 0; i < n; i++)
        write_channel_intel(polled, i);
}

__kernel void poll(__global uint *restrict sum, uint n)
{
    uint total = 0;
    for (uint got = 0; got < n;) {
        bool is_valid;
        uint x = read_channel_nb_intel(polled, &is_valid);
        total += is_valid ? x : 0;
        got += is_valid;
    }
    *sum = total;
}

__kernel void wait_for(volatile __global uint *flag, __global uint *seen)
{
    while (*flag == 0)
        ;
    *seen = *flag;
}

__kernel void raise(volatile __global uint *flag)
{
    *flag = 7;
}

// At depth 0 a write waits for its reader, and each of these reads first.
__kernel void first(void)
{
    write_channel_intel(east, read_channel_intel(west));
}

__kernel void second(void)
{
    write_channel_intel(west, read_channel_intel(east));
}
