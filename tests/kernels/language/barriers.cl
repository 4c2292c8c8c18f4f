//! run: transpose global=128,128 group=16,16 u32[16384]=bits u32[16384]=zero
//! run: product global=16,16 group=8,8 i32[256]=below:100 i32[256]=below:100 i32[256]=zero i32=16
//! run: reduce global=96 group=32 u32[96]=bits u32[3]=zero local=128
//! run: reduce global=4 group=1 u32[4]=bits u32[4]=zero local=4
//! run: rounds_from_memory global=32 group=8 u32[4]=ramp:1 u32[32]=bits
//! run: private_array global=24 group=8 u32[24]=bits
//! run: nested global=16 group=8 u32[16]=bits i32=3
//! run: nested global=16 group=8 u32[16]=bits i32=0
//! run: lanes global=32,4 group=8,2 u32[128]=bits u32[128]=zero

__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void transpose(__global const uint *restrict in, __global uint *restrict out)
{
    __local uint tile[16][16];
    int x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 16 + y) * n + get_group_id(1) * 16 + x] = tile[x][y];
}

__attribute__((reqd_work_group_size(8, 8, 1)))
__kernel void product(__global const int *restrict a, __global const int *restrict b, __global int *restrict c, int n)
{
    __local int left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1), sum = 0;
    for (int at = 0; at < n; at += 8) {
        left[y][x] = a[get_global_id(1) * n + at + x];
        right[y][x] = b[(at + y) * n + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[get_global_id(1) * n + get_global_id(0)] = sum;
}

__kernel void reduce(__global const uint *restrict in, __global uint *restrict out, __local uint *sums)
{
    uint me = get_local_id(0);
    sums[me] = in[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            sums[me] += sums[me + step];
    }
    if (me == 0)
        out[get_group_id(0)] = sums[0];
}

// The compiler cannot see that all work-items make as many rounds.
__kernel void rounds_from_memory(__global const uint *restrict rounds, __global uint *restrict data)
{
    __local uint ring[8];
    uint me = get_local_id(0), mine = data[get_global_id(0)], before = 1;
    for (uint round = 0; round < rounds[get_global_id(0) / 8]; round++) {
        ring[me] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint next = ring[(me + 1) % 8] + before;
        barrier(CLK_LOCAL_MEM_FENCE);
        before = mine;
        mine = next + round;
    }
    data[get_global_id(0)] = mine ^ before;
}

__kernel void private_array(__global uint *restrict data)
{
    __local uint picks[8];
    uint me = get_local_id(0), table[10], pair[2];
    for (int i = 0; i < 10; i++)
        table[i] = data[get_global_id(0)] * i;
    #pragma unroll
    for (int i = 0; i < 2; i++)
        pair[i] = table[3 + i] + me;
    picks[me] = table[1] % 10;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = table[picks[7 - me]] + pair[0] * pair[1];
}

__kernel void nested(__global uint *restrict data, int n)
{
    __local uint leader;
    uint mine = data[get_global_id(0)];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            if (get_local_id(0) == i + j)
                leader = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            mine = mine * 3 + leader;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    data[get_global_id(0)] = mine;
}

__attribute__((reqd_work_group_size(8, 2, 1), num_simd_work_items(4)))
__kernel void lanes(__global const uint *restrict in, __global uint *restrict out)
{
    __local uint rows[2][8];
    uint at = get_global_id(1) * get_global_size(0) + get_global_id(0), mine = in[at];
    rows[get_local_id(1)][get_local_id(0)] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = mine - rows[1 - get_local_id(1)][get_local_id(0)];
}
