// Each kernel misses II 1, and has a different cure.

__kernel void held_back(__global int *restrict out, int n)
{
    #pragma ii 4
    for (int i = 0; i < n; i++)
        out[i] = i;
}

__kernel void product(__global const float *restrict in, __global float *restrict out, int n)
{
    float all = 1.0f;
    for (int i = 0; i < n; i++)
        all *= in[i];
    *out = all;
}

__kernel void one_bank(__global const int *restrict in, __global int *restrict out, int n)
{
    __attribute__((numbanks(1), bankwidth(4))) int pairs[1024];
    for (int i = 0; i < 512; i++) {
        pairs[2 * i] = in[i];
        pairs[2 * i + 1] = i;
    }
    for (int i = 0; i < n; i++)
        out[i] = pairs[in[i] & 1023];
}

__kernel void two_writes(__global const uchar *restrict in, __global uchar *restrict out, int n)
{
    uchar marks[128];
    for (int i = 0; i < n; i++) {
        marks[in[i] & 127] = i;
        marks[in[i] >> 1] = i + 1;
    }
    for (int i = 0; i < 128; i++)
        out[i] = marks[i];
}

__kernel void short_chains(__global const uint *restrict in, __global uint *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        uint x = in[i];
        #pragma max_interleaving 1
        for (int round = 0; round < 4; round++)
            x = x * x + round;
        out[i] = x;
    }
}
