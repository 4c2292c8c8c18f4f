// Atomics, a lock around plain accesses, and copies for a whole group.
//! run: count i32[256]=below:8 i32[16]=zero global=256 group=32
//! run: locked i32[64]=below:4 i32[1]=zero i32[4]=zero global=64 group=1
//! run: mirror i32[256]=bits i32[256]=zero global=64 group=16

kernel void count(global const int *keys, global int *totals) {
    local int bins[8];
    int key = keys[get_global_id(0)], item = get_local_id(0);
    if (item < 8) bins[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[key]);
    atomic_max(&totals[8], key * item);
    atomic_xor(&totals[9], key << item % 16);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 8) atomic_add(&totals[item], bins[item]);
}

kernel void locked(global const int *restrict keys, global int *restrict lock, global int *restrict sums) {
    int key = keys[get_global_id(0)];
    while (atomic_cmpxchg(lock, 0, 1)) {}
    sums[key] += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

kernel void mirror(global const int2 *in, global int2 *out) {
    local int2 tile[16], mirrored[16];
    event_t arrived = async_work_group_strided_copy(tile, in + 32 * get_group_id(0), 16, 2, 0);
    wait_group_events(1, &arrived);
    mirrored[get_local_id(0)] = tile[15 - get_local_id(0)].yx;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t left = async_work_group_copy(out + 16 * get_group_id(0), mirrored, 16, 0);
    wait_group_events(1, &left);
}
