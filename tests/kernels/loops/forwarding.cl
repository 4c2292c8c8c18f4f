// A store is not forwarded past an inner loop that overwrites it.
//! boards: a10soc
//! run: overwritten global=3 u32[8]=zero
//! result: out = 52,52,52,3
__kernel void overwritten(__global uint *out)
{
    uint t[4] __attribute__((memory));
    #pragma unroll
    for (int k = 0; k < 4; k++)
        t[k] = k * 5;
    atomic_inc(&out[3]);
    for (int k = 3; k > 0; k--)
        t[k] = t[k - 1];
    t[0] = 1;
    out[get_global_id(0)] = t[0] * 27 + t[1] * 9 + t[2] * 3 + t[3];
}
