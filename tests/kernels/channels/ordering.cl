// Each of these finishes in source order, so it must finish in hardware, without fences.
//! run: ask u32[200]=bits u32[200]=zero i32=200
//! run: circulate u32[1]=zero i32=100
//! run: poll u32[100]=bits u32[100]=zero i32=100
//! run: scatter u8[300]=below:3 i32=300 and gather u8[300]=below:1 u32[4]=zero i32=300
#pragma OPENCL EXTENSION cl_intel_channels : enable

typedef struct { char shift; uint2 pair; } Request;

channel Request requests;
channel uint replies;
channel uint outwards __attribute__((depth(1)));
channel uint back __attribute__((depth(3)));
channel uint work, done;
channel int lanes[3] __attribute__((depth(2)));
channel uchar choices __attribute__((depth(2)));

__attribute__((max_global_work_dim(0), autorun))
__kernel void serve(void)
{
    Request request = read_channel_intel(requests);
    write_channel_intel(replies, (request.pair.x << request.shift) + request.pair.y);
}

// The second request needs the first reply.
__kernel void ask(__global const uint *restrict in, __global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(requests, (Request){1, (uint2)(in[i], i)});
        uint first = read_channel_intel(replies);
        write_channel_intel(requests, (Request){3, (uint2)(first, 7)});
        out[i] = read_channel_intel(replies);
    }
}

// It sends before it has received anything.
__attribute__((max_global_work_dim(0), autorun))
__kernel void delay(void)
{
    uint held = 5;
    while (true) {
        write_channel_intel(back, held);
        held = read_channel_intel(outwards) * 3;
    }
}

__kernel void circulate(__global uint *restrict out, int n)
{
    uint value = 0;
    for (int i = 0; i < n; i++) {
        value += read_channel_intel(back);
        write_channel_intel(outwards, value + i);
    }
    *out = value;
}

__attribute__((max_global_work_dim(0), autorun))
__kernel void worker(void)
{
    bool has_work;
    uint item = read_channel_nb_intel(work, &has_work);
    if (has_work)
        write_channel_intel(done, ~item);
}

__kernel void poll(__global const uint *restrict in, __global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(work, in[i]);
        bool is_ready = false;
        uint result;
        while (!is_ready)
            result = read_channel_nb_intel(done, &is_ready);
        out[i] = result;
    }
}

__kernel void scatter(__global const uchar *restrict which, int n)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(choices, which[i]);
        write_channel_intel(lanes[which[i]], i);
    }
}

__kernel void gather(__global const uchar *restrict bias, __global uint *restrict out, int n)
{
    uint hash = 0;
    for (int i = 0; i < n; i++)
        hash = hash * 31 + read_channel_intel(lanes[read_channel_intel(choices)]) + bias[i];
    *out = hash;
}

channel bool asked, answered;

__attribute__((max_global_work_dim(0), autorun))
__kernel void echo(void)
{
    write_channel_intel(answered, read_channel_intel(asked));
}

// The second load needs a reply that needs the first.
//! run: choose u32[2]=fill:5 u32[1]=zero
//! result: out = 10
__kernel void choose(__global const uint *restrict in, __global uint *restrict out)
{
    uint sum = in[0];
    write_channel_intel(asked, sum == 5);
    if (read_channel_intel(answered))
        sum += in[1];
    *out = sum;
}
