// Two kernels name both channels, but the steps of their counters leave each only one.
//! run: evens i32=6 and odds i32=6 and merge i32[6]=zero i32=6
//! result: out = 0,100,2,300,4,500
//! check: clean
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel int lanes[2];

kernel void evens(int n) {
    for (uint i = 0; i < n; i += 2)
        write_channel_intel(lanes[i % 2], i);
}

kernel void odds(int n) {
    for (int i = 1; i < n; i += 2) {
        if (i & 1)
            write_channel_intel(lanes[1], 100 * i);
        else
            write_channel_intel(lanes[0], -1);
    }
}

kernel void merge(global int *restrict out, int n) {
    for (int i = 0; i < n; i++)
        out[i] = i & 1 ? read_channel_intel(lanes[1]) : read_channel_intel(lanes[0]);
}
