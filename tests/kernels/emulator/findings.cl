//! boards: a10gx
//! not portable: its faults are undefined in OpenCL
//! run: small_array u32[1]=zero 1
//! check: clean
//! run: small_array u32[1]=zero 0
//! check: reads uninitialised `pair[1]`
//! run: scalar u32[4]=ramp:1 4
//! check: reads uninitialised `sum`
//! run: moved u32[16]=ramp:1 u32[16]=zero 4
//! check: clean
//! result: out = 0,0,0,0,0,1,2
//! run: moved u32[16]=ramp:1 u32[16]=zero 3
//! check: reads uninitialised `line[
//! check: it affects what is written to `out` here
//! run: stray u32[1]=zero 8
//! check: writes 4 bytes at offset 32, outside the 32 bytes of `table`
//! run: early_return global=8 group=8 u32[8]=zero 8
//! check: clean
//! run: early_return global=8 group=8 u32[8]=zero 5
//! check: only 5 of a group's 8 work-items reach this barrier; work-item (5) does not
//! run: uneven_rounds global=4 group=4 u32[4]=zero
//! check: only 3 of a group's 4 work-items reach this barrier; work-item (0) does not
//! run: count global=8 group=4 u32[1]=zero u32[1]=zero 0
//! check: clean
//! result: total = 8
//! run: count global=8 group=1 u32[1]=zero u32[1]=zero 1
//! check: data race on `total`: work-item (1) reads `total[0]`
//! check: in another group
//! run: short_local global=4 group=4 u32[4]=zero local=12
//! check: outside the 12 bytes of `shared`

__kernel void small_array(__global uint *out, int fills)
{
    uint pair[2];
    if (fills >= 0)
        pair[0] = 1;
    if (fills > 0)
        pair[1] = 2;
    *out = pair[0] + pair[1];
}

__kernel void scalar(__global uint *data, int n)
{
    uint sum;
    for (int i = 0; i < n; i++)
        sum += data[i];
    *data = sum;
}

// Shifting what was never written is harmless until it comes out.
__kernel void moved(__global const uint *restrict in, __global uint *restrict out, int delay)
{
    uint line[5];
    for (int i = 0; i < 16; i++) {
        #pragma unroll
        for (int j = 4; j > 0; j--)
            line[j] = line[j - 1];
        line[0] = in[i];
        if (i >= delay)
            out[i] = line[4];
    }
}

__kernel void stray(__global uint *out, int last)
{
    uint table[8];
    for (int i = 0; i <= last; i++)
        table[i] = i;
    *out = table[last / 2];
}

__kernel void early_return(__global uint *out, uint n)
{
    if (get_global_id(0) >= n)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}

__kernel void uneven_rounds(__global uint *out)
{
    for (uint round = 0; round < get_local_id(0); round++) {
        out[get_global_id(0)]++;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

__kernel void count(__global uint *restrict total, __global uint *restrict any, int is_careless)
{
    if (get_global_id(0) < 100)
        *any = 1;
    if (is_careless)
        *total += 1;
    else
        atomic_inc(total);
}

__kernel void short_local(__global uint *out, __local uint *shared)
{
    shared[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[3 - get_local_id(0)];
}
