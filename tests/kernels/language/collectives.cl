// The work-group functions of OpenCL 2.0.
//! not portable: PoCL has no work-group functions
//! run: sums i32[8]=zero i32[8]=zero i32[8]=zero global=8 group=4
//! result: totals = 9,9,9,9,22,22,22,22
//! result: before = 0,3,4,8,0,5,14,16
//! result: through = 3,4,8,9,5,14,16,22
//! check: clean
//! run: extremes i32[4]=zero u32[4]=zero f32[4]=zero i64[4]=zero global=4 group=4
//! result: least = 2147483647,2,-7,-7
//! result: unsigned_most = 0,2,4294967289,4294967289
//! result: most = 2,2,5,5
//! result: wide = -7,-7,-7,-7
//! run: votes i32[8]=zero global=8 group=4
//! result: out = 1,1,1,1,2,2,2,2
//! run: grid i32[12]=zero global=3,2,2 group=3,2,2
//! result: out = 900,901,902,903,904,905,906,907,908,909,910,911
//! run: running f32[10]=ramp:1 f32[10]=zero i32=10 global=4 group=4
//! result: out = 0,0,1,3,6,10,15,21,28,36
//! check: clean

kernel void sums(global int *totals, global int *before, global int *through) {
    const int in[] = {3, 1, 4, 1, 5, 9, 2, 6};
    int i = get_global_id(0), x = in[i];
    totals[i] = work_group_reduce_add(x);
    before[i] = work_group_scan_exclusive_add(x);
    through[i] = work_group_scan_inclusive_add(x);
}

kernel void extremes(global int *least, global uint *unsigned_most, global float *most, global long *wide) {
    const int in[] = {2, -7, 5, 1};
    int i = get_global_id(0), x = in[i];
    least[i] = work_group_scan_exclusive_min(x);
    unsigned_most[i] = work_group_scan_exclusive_max((uint)x);
    most[i] = work_group_scan_inclusive_max((float)x);
    wide[i] = work_group_reduce_min((long)x);
}

kernel void votes(global int *out) {
    const int in[] = {1, 2, 0, 4, -1, 6, 7, 8};
    int i = get_global_id(0), x = in[i];
    out[i] = 2 * work_group_all(x) + work_group_any(x == 0);
}

// A scan counts work-items along x first.
kernel void grid(global int *out) {
    int item = (get_local_id(2) * 2 + get_local_id(1)) * 3 + get_local_id(0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = 100 * work_group_broadcast(item, 0, 1, 1) + work_group_scan_exclusive_add(1);
}

kernel void running(global const float *in, global float *out, int n) {
    float carried = 0;
    for (int start = 0; start < n; start += get_local_size(0)) {
        int i = start + get_local_id(0);
        float x = i < n ? in[i] : 0, sum = work_group_scan_exclusive_add(x);
        if (i < n) out[i] = carried + sum;
        carried += work_group_broadcast(sum + x, get_local_size(0) - 1);
    }
}
