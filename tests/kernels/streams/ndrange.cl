//! run: add global=20003 f32[20003]=within:10 f32[20003]=within:10 f32[20003]=zero
//! cycles: a10gx <= 22000
//! run: invert global=20032 group=64 u8[20003]=bits u8[20003]=zero u32=20003
//! cycles: a10gx <= 22000
//! run: by_group global=20000 group=50 i32[20000]=bits i32[20000]=zero
//! cycles: a10gx <= 22000
//! run: ids global=12,6,4 group=4,3,2 offset=5,0,2 u32[1152]=zero
//! run: ids global=7 u32[28]=zero

__kernel void add(__global const float *x, __global const float *y, __global float *z)
{
    int i = get_global_id(0);
    z[i] = x[i] + y[i];
}

__kernel void invert(__global const uchar *in, __global uchar *out, uint n)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    out[i] = ~in[i];
}

__kernel void by_group(__global const int *restrict in, __global int *restrict out)
{
    size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[i] = in[i] ^ get_local_id(0);
}

__kernel void ids(__global uint4 *out)
{
    size_t at = 0;
    uint4 seen = 0;
    for (int axis = 2; axis >= 0; axis--) {
        at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        seen = seen * 16 + (uint4)(get_global_id(axis), get_local_id(axis), get_group_id(axis), get_num_groups(axis));
    }
    out[at] = seen + get_work_dim();
}
