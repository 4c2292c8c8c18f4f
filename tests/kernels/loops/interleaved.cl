// While one item waits for its own recurrence, others use the pipeline.
//! run: horner f32[1000]=within:1 f32[1000]=zero i32=1000 i32=20
//! cycles: a10gx <= 23000
//! cycles: ecp5-ddr <= 23000
//! run: horner f32[3]=within:1 f32[3]=zero i32=3 i32=0
//! run: escape global=1500 f32[1500]=within:1 i32[1500]=zero
//! cycles: a10gx <= 28700
//! cycles: ecp5-ddr <= 28700
//! run: row_sums f32[20000]=within:5 f32[1000]=zero i32=1000 i32=20
//! run: chase i32[256]=below:256 i32[200]=zero i32=200

__kernel void horner(__global const float *restrict in, __global float *restrict out, int n, int steps)
{
    for (int i = 0; i < n; i++) {
        float x = in[i], y = 0.0f;
        for (int k = 0; k < steps; k++)
            y = y * x + 0.25f;
        out[i] = y;
    }
}

__kernel void escape(__global const float *restrict in, __global int *restrict out)
{
    float c = in[get_global_id(0)], z = 0.0f;
    int steps = 0;
    while (steps < 24 && z < 2.0f) {
        z = z * z + c;
        steps++;
    }
    out[get_global_id(0)] = steps;
}

__kernel void row_sums(__global const float *restrict in, __global float *restrict out, int height, int width)
{
    for (int y = 0; y < height; y++) {
        float sum = 0.0f;
        for (int x = 0; x < width; x++)
            sum += in[y * width + x];
        out[y] = sum;
    }
}

__kernel void chase(__global const int *restrict next, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        int at = i, hops = 0;
        while (at > 40 && hops < 9) {
            at = next[at];
            hops++;
        }
        out[i] = at + 1000 * hops;
    }
}
