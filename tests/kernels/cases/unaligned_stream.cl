// Sixteen consecutive words are read per iteration from an offset that is known only at run time.
// Right outcome on a 64-byte bus: II 1, one load unit, and at most blocks + 1 bus words read for
// any `skip`. The report marks the load at line 14 as realigned and names `skip` as the reason.

__kernel void block_parity(__global const uint *restrict src,
                           __global uint *restrict dst,
                           int skip,
                           int blocks)
{
    for (int b = 0; b < blocks; b++) {
        uint parity = 0;
        #pragma unroll
        for (int k = 0; k < 16; k++)
            parity ^= src[skip + 16 * b + k];
        dst[b] = parity;
    }
}

//! run: block_parity u32[16005]=bits u32[1000]=zero i32=5 i32=1000
//! cycles: a10gx <= 1500
//! profile: accesses[kind=load].bus_words = 1001
//! run: block_parity u32[160]=bits u32[10]=zero i32=0 i32=10
//! report: a10gx accesses[kind=load].unit = realigned
//! report: a10gx accesses[kind=load].notes has because of `skip`
