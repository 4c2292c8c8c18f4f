//! boards: a10gx

// Each group is slow in itself, so three units take a third of the time.
//! run: spread global=96,2 group=8,1 u32[192]=bits u32[192]=zero i32=100
//! cycles: a10gx <= 7600
//! run: spread global=8,1 group=8,1 u32[8]=bits u32[8]=zero i32=3
//! run: spread global=16,2,2 group=8,1,1 u32[64]=bits u32[64]=zero i32=3
__attribute__((num_compute_units(3), max_work_group_size(8)))
__kernel void spread(__global const uint *in, __global uint *out, int steps)
{
    __local uint shared[8];
    uint at = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    uint state = in[at];
    for (int i = 0; i < steps; i++)
        state += state >> 3;
    shared[get_local_id(0)] = state;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = shared[7 - get_local_id(0)];
}

// Atomics keep their order, and so one unit.
//! run: tally global=40 group=4 u32[1]=zero
//! result: count = 40
__attribute__((num_compute_units(2)))
__kernel void tally(__global uint *count)
{
    atomic_inc(count);
}

// The ids of a group take turns at one multiplier.
//! run: places global=4,3 u32[12]=zero
//! result: out = 0,1,2,3,4,5,6,7,8,9,10,11
__attribute__((num_compute_units(2)))
__kernel void places(__global uint *restrict out)
{
    uint at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[at] = at;
}
