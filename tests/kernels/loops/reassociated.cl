// The inputs are whole numbers, so every order of addition gives the same sum, and PoCL can judge.
//! options: -ffp-reassociate
//! run: sum_all f64[20000]=below:1000 f64[1]=zero i32=20000
//! cycles: a10gx <= 20500
//! cycles: ecp5-ddr <= 20500
//! run: sum_all f64[3]=below:1000 f64[1]=zero i32=3
//! run: sum_all f64[3]=below:1000 f64[1]=bits i32=0
//! run: positive_rows f32[4000]=below:50 f32[40]=zero i32=40 i32=99
//! report: * loops[kernel=sum_all].ii = 1
//! report: * loops[line=26].ii = 1

__kernel void sum_all(__global const double *restrict src, __global double *restrict result, int n)
{
    double total = 0.0;
    for (int i = 0; i < n; i++)
        total += src[i];
    *result = total;
}

__kernel void positive_rows(__global const float *restrict in, __global float *restrict out, int height, int width)
{
    for (int y = 0; y < height; y++) {
        float sum = y;
        #pragma unroll 2
        #pragma max_interleaving 1
        for (int x = 0; x < width; x++)
            if (in[y * width + x] > 9.0f)
                sum += in[y * width + x];
        out[y] = sum;
    }
}
