// A barrier follows the filling of a shared tile, but none precedes its refill in the next round.
// Right outcome: for rounds >= 2 the emulator reports a data race on `tile` between the read at
// line 19 and another work-item's write at line 17. For rounds = 1 it reports nothing.

#define GROUP 64

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
__kernel void mirror_sum(__global const uint *restrict src,
                         __global uint *restrict dst,
                         int rounds)
{
    __local uint tile[GROUP];
    size_t me = get_local_id(0);
    uint total = 0;

    for (int r = 0; r < rounds; r++) {
        tile[me] = src[r * get_global_size(0) + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        total += tile[GROUP - 1 - me];
    }
    dst[get_global_id(0)] = total;
}

//! boards: a10gx
//! not portable: it has a race
//! run: mirror_sum global=128 u32[128]=bits u32[128]=zero 1
//! check: clean
//! run: mirror_sum global=128 u32[256]=zero u32[128]=zero 2
//! check: missing_barrier.cl:17: error: data race on `tile`: work-item (0) writes `tile[0]`
//! check: missing_barrier.cl:19: note: work-item (63) reads it here, with no barrier between
