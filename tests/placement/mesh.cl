// A wavefront on a SIZE x SIZE mesh of small cells. Each mixes a byte from the west with one from the north.
#pragma OPENCL EXTENSION cl_intel_channels : enable

#ifndef SIZE
#define SIZE 6
#endif

channel uchar eastwards[SIZE][SIZE + 1];
channel uchar southwards[SIZE + 1][SIZE];

__kernel void feed(uchar seed, ushort n)
{
    for (ushort i = 0; i < n; i++) {
        #pragma unroll
        for (int y = 0; y < SIZE; y++)
            write_channel_intel(eastwards[y][0], seed + i + y);
    }
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(SIZE, SIZE)))
__kernel void cell(void)
{
    const int y = get_compute_id(0), x = get_compute_id(1);
    while (true) {
        uchar west = read_channel_intel(eastwards[y][x]);
        uchar north = y > 0 ? read_channel_intel(southwards[y][x]) : 1;
        if (x + 1 < SIZE || y + 1 == SIZE)
            write_channel_intel(eastwards[y][x + 1], west + north);
        if (y + 1 < SIZE)
            write_channel_intel(southwards[y + 1][x], west ^ north);
    }
}

__kernel void drain(__global uchar *restrict out, ushort n)
{
    for (ushort i = 0; i < n; i++)
        out[i] = read_channel_intel(eastwards[SIZE - 1][SIZE]);
}
