// The first group waits for the others, which cannot start before it ends.
//! run: meet global=16 group=4 i32[1]=zero i32[1]=zero
//! fails: deadlock
//! boards: a10gx

__kernel void meet(__global int *restrict arrived, __global int *restrict out)
{
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        while (atomic_add(arrived, 0) < get_num_groups(0)) {}
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    *out = 1;
}
