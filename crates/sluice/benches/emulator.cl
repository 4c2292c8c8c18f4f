//! run: add global=4194304 group=256 f32[4194304]=within:1 f32[4194304]=within:1 f32[4194304]=zero
//! run: blur global=2048,1024 group=64,4 f32[2101300]=within:1 f32[2097152]=zero i32=2048
//! run: product global=256,256 group=16,16 f32[65536]=within:1 f32[65536]=within:1 f32[65536]=zero i32=256
//! run: tiled_product global=512,512 group=16,16 f32[262144]=within:1 f32[262144]=within:1 f32[262144]=zero i32=512
//! run: reduce global=4194304 group=256 u32[4194304]=bits u32[16384]=zero
//! run: escape global=512,512 group=16,16 u32[262144]=zero i32=200
//! run: gravity global=2048 group=64 f32[8192]=within:1 f32[8192]=zero i32=2048
//! run: gather global=2097152 group=256 u32[2097152]=below:65536 u32[65536]=bits u32[2097152]=zero
//! run: line_buffer u32[65536]=bits u32[65536]=zero i32=65536

__kernel void add(__global const float *x, __global const float *y, __global float *z)
{
    size_t i = get_global_id(0);
    z[i] = x[i] + y[i];
}

__kernel void blur(__global const float *restrict in, __global float *restrict out, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sum += in[(y + row) * width + x + column];
    out[y * width + x] = sum * 0.111f;
}

__kernel void product(__global const float *a, __global const float *b, __global float *c, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void tiled_product(__global const float *restrict a, __global const float *restrict b,
                            __global float *restrict c, int n)
{
    __local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int at = 0; at < n; at += 16) {
        left[y][x] = a[get_global_id(1) * n + at + x];
        right[y][x] = b[(at + y) * n + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[get_global_id(1) * n + get_global_id(0)] = sum;
}

__kernel void reduce(__global const uint *restrict in, __global uint *restrict out)
{
    __local uint sums[256];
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

__kernel void escape(__global uint *out, int most)
{
    float cx = get_global_id(0) / 200.0f - 2, cy = get_global_id(1) / 200.0f - 1.25f, x = 0, y = 0;
    int count = 0;
    for (; count < most && x * x + y * y < 4; count++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = count;
}

__kernel void gravity(__global const float4 *restrict bodies, __global float4 *restrict forces, int n)
{
    float4 me = bodies[get_global_id(0)], force = 0;
    for (int i = 0; i < n; i++) {
        float4 d = bodies[i] - me;
        float square = d.x * d.x + d.y * d.y + d.z * d.z + 0.01f;
        force += d * (bodies[i].w / (square * sqrt(square)));
    }
    forces[get_global_id(0)] = force;
}

__kernel void gather(__global const uint *restrict keys, __global const uint *restrict table, __global uint *restrict out)
{
    size_t i = get_global_id(0);
    out[i] = table[keys[i]];
}

#define WIDTH 1920

__kernel void line_buffer(__global const uint *restrict in, __global uint *restrict out, int n)
{
    uint lines[2 * WIDTH + 3] = {0};
    for (int i = 0; i < n; i++) {
        for (int j = 2 * WIDTH + 2; j > 0; j--)
            lines[j] = lines[j - 1];
        lines[0] = in[i];
        out[i] = lines[1] + lines[WIDTH] + lines[WIDTH + 2] + lines[2 * WIDTH + 1];
    }
}
