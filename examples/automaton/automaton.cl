// A cellular automaton on a SIZE x SIZE mesh, with one kernel for each cell. In each generation, a cell becomes the
// parity of itself and its four neighbours. Cells talk only to those neighbours: the seed enters along each row from
// the left, and the result leaves along it to the right.

#pragma OPENCL EXTENSION cl_intel_channels : enable

#ifndef SIZE
#define SIZE 6
#endif

// A row of cells, a bit each, and how many generations to run.
typedef struct {
    uchar cells;
    uchar generations;
} Job;

channel Job jobs[SIZE][SIZE] __attribute__((depth(1)));
channel uchar results[SIZE][SIZE] __attribute__((depth(1)));
// Each is named after the cell that it reaches, and the side that it comes from.
channel bool from_north[SIZE][SIZE] __attribute__((depth(1)));
channel bool from_south[SIZE][SIZE] __attribute__((depth(1)));
channel bool from_west[SIZE][SIZE] __attribute__((depth(1)));
channel bool from_east[SIZE][SIZE] __attribute__((depth(1)));

__attribute__((max_global_work_dim(0), autorun, num_compute_units(SIZE, SIZE)))
__kernel void cell(void)
{
    const int y = get_compute_id(0), x = get_compute_id(1);
    Job job = read_channel_intel(jobs[y][x]);
    if (x + 1 < SIZE)
        write_channel_intel(jobs[y][x + 1], job);

    bool alive = job.cells >> x & 1;
    for (uchar generation = 0; generation < job.generations; generation++) {
        if (y + 1 < SIZE) write_channel_intel(from_north[y + 1][x], alive);
        if (y > 0) write_channel_intel(from_south[y - 1][x], alive);
        if (x + 1 < SIZE) write_channel_intel(from_west[y][x + 1], alive);
        if (x > 0) write_channel_intel(from_east[y][x - 1], alive);
        if (y > 0) alive ^= read_channel_intel(from_north[y][x]);
        if (y + 1 < SIZE) alive ^= read_channel_intel(from_south[y][x]);
        if (x > 0) alive ^= read_channel_intel(from_west[y][x]);
        if (x + 1 < SIZE) alive ^= read_channel_intel(from_east[y][x]);
    }

    uchar row = x > 0 ? read_channel_intel(results[y][x - 1]) : 0;
    write_channel_intel(results[y][x], row | alive << x);
}

// Replaces each row of `grid`, a byte with a bit for each cell, with what it is some generations later.
__kernel void evolve(__global uchar *restrict grid, uchar generations)
{
    #pragma unroll
    for (int y = 0; y < SIZE; y++)
        write_channel_intel(jobs[y][0], (Job){grid[y], generations});
    #pragma unroll
    for (int y = 0; y < SIZE; y++)
        grid[y] = read_channel_intel(results[y][SIZE - 1]);
}
