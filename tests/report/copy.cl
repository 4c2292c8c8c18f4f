// A load and a store of a whole bus word in each iteration ask for twice what one bank moves.
__kernel void copy(__global const int16 *restrict in, __global int16 *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i];
}
