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

// The exit test reads what its own iteration has stored.
//! run: retry u32[64]=below:8 u32[8]=zero i32=64
__kernel void retry(__global const uint *restrict keys, __global uint *restrict out, int n)
{
    uint counts[8] = {0};
    for (int i = 0; i < n; i++) {
        uint key = keys[i], tries = 0;
        do
            counts[key] += 3;
        while (++tries < 4 && (counts[(key + tries) & 7] & 4));
    }
    for (int i = 0; i < 8; i++)
        out[i] = counts[i];
}

// Iterations past the exit still read the table while the next loop does.
//! run: overrun u32[128]=bits u32[2]=zero u32=7
__kernel void overrun(__global const uint *restrict in, __global uint *restrict out, uint n)
{
    uint table[24], hash = 0;
    for (int k = 0; k < 24; k++)
        table[k] = k * 5;
    for (int i = 0; i < (n & 7); i++)
        n += (int)in[table[table[(2 + 4 * i) % 24] % 24]] % 5;
    for (int k = 0; k < 24; k++)
        hash = hash * 3 + table[k];
    out[0] = n;
    out[1] = hash;
}
