// C = A x B on a SIZE x SIZE array of cells. Rows of A move right and columns of B move down; each cell keeps one
// element of C. A is SIZE x depth, B is depth x SIZE, and a launch multiplies `count` such pairs.

#pragma OPENCL EXTENSION cl_intel_channels : enable

#ifndef SIZE
#define SIZE 4
#endif

typedef struct {
    short value;
    bool is_last;
} Operand;

// Deep enough for the cells' skew: the far corner starts some cycles after the near one.
channel Operand rightwards[SIZE][SIZE] __attribute__((depth(8 * SIZE)));
channel short downwards[SIZE][SIZE] __attribute__((depth(8 * SIZE)));
channel int results[SIZE][SIZE] __attribute__((depth(8)));

// A is stored transposed, so each step reads one run of memory from each matrix.
__kernel void feed(__global const short *restrict a, __global const short *restrict b, int depth, int count)
{
    for (int pair = 0; pair < count; pair++)
        for (int k = 0; k < depth; k++) {
            #pragma unroll
            for (int edge = 0; edge < SIZE; edge++) {
                int at = (pair * depth + k) * SIZE + edge;
                write_channel_intel(rightwards[edge][0], (Operand){a[at], k == depth - 1});
                write_channel_intel(downwards[0][edge], b[at]);
            }
        }
}

__attribute__((max_global_work_dim(0), autorun, num_compute_units(SIZE, SIZE)))
__kernel void cell(void)
{
    const int row = get_compute_id(0), column = get_compute_id(1);
    int sum = 0;
    while (true) {
        Operand a = read_channel_intel(rightwards[row][column]);
        short b = read_channel_intel(downwards[row][column]);
        if (column + 1 < SIZE)
            write_channel_intel(rightwards[row][column + 1], a);
        if (row + 1 < SIZE)
            write_channel_intel(downwards[row + 1][column], b);
        sum += a.value * b;
        if (a.is_last) {
            write_channel_intel(results[row][column], sum);
            sum = 0;
        }
    }
}

__kernel void drain(__global int *restrict c, int count)
{
    for (int pair = 0; pair < count; pair++) {
        #pragma unroll
        for (int at = 0; at < SIZE * SIZE; at++)
            c[pair * SIZE * SIZE + at] = read_channel_intel(results[at / SIZE][at % SIZE]);
    }
}
