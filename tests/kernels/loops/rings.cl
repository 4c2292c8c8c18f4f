// Runs that share a ring keep the order of their accesses to memory.
//! boards: a10gx
//! run: last_wins u32[64]=below:9 f32[4]=zero f32[64]=zero i32=64
//! run: last_wins u32[64]=below:40 f32[4]=zero f32[64]=zero i32=64
//! run: merge_passes i32[40]=bits i32[40]=zero i32=40 global=2 group=2

__kernel void last_wins(__global const uint *restrict lengths, __global float *restrict last, __global float *restrict out, int n)
{
    for (int item = 0; item < n; item++) {
        float x = item;
        for (uint i = 0; i < lengths[item]; i++) {
            x = x * 0.75f + 1.5f;
            last[item & 1] = x;
        }
        out[item] = x;
    }
}

__kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void merge_passes(__global int *restrict first, __global int *restrict second, int n)
{
    __global int *in = first, *out = second;
    for (int size = 8; size < n; size *= 2) {
        for (int left = get_local_id(0) * 2 * size; left < n; left += 4 * size) {
            int middle = min(left + size, n), end = min(left + 2 * size, n), i = left, j = middle, k = left;
            while (i < middle && j < end)
                out[k++] = in[i] <= in[j] ? in[i++] : in[j++];
            while (i < middle)
                out[k++] = in[i++];
            while (j < end)
                out[k++] = in[j++];
        }
        __global int *swapped = in;
        in = out;
        out = swapped;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
