//! run: paced i32[200]=bits i32[200]=zero i32=200
//! report: * loops[line=12].ii = 3
//! report: * loops[line=12].limit.name = ii
//! report: * loops[line=15].limit.name = disable_loop_pipelining
//! report: * loops[line=18].limit.name = max_concurrency
//! report: * loops[line=24].limit.name = speculated_iterations
//! report: * loops[line=30].kind = pipelined
__kernel void paced(__global const uint *restrict in, __global uint *restrict out, int n)
{
    #pragma ii 3
slow:
    for (int i = 0; i < n; i++)
        out[i] = in[i] + 1;
    #pragma disable_loop_pipelining
    for (int i = 0; i < 5; i++)
        out[i] += in[i];
    #pragma max_concurrency 2
    for (int i = 5; i < 20; i++)
        for (int k = 0; k < 3; k++)
            out[3 * i + k] ^= in[i];

    uint x = 1;
    #pragma speculated_iterations 0
    while (x * x < n)
        x++;
    #pragma loop_coalesce
    for (int i = 100; i < 110; i++) {
        float y = i;
        #pragma max_interleaving 1
        for (int k = 0; k < x; k++)
            y = y * 0.5f + k;
        #pragma max_interleaving 2
        for (int k = 0; k < x; k++)
            y = y * 0.75f + k;
        out[i] = y;
    }
}
