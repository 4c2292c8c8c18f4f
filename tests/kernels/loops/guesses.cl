// Iterations that start before the exit test is known leave no trace in a variable that lasts through the nest.
//! boards: s10gx
//! clock: 400
//! run: doubling u32[1]=zero u32=5

__kernel void doubling(__global uint *restrict out, uint n)
{
    uint value = n;
    for (int run = 0; run < n; run++)
        for (int i = 0; i < 8 && (run & 3) >= 1; i++)
            value += value;
    *out = value;
}
