// A square root and a division each take an input in every cycle.
//! boards: a10gx
//! run: ratio f64[8000]=below:1000 f64[8000]=within:9 f64[8000]=zero i32=8000
//! cycles: a10gx <= 9200
__kernel void ratio(__global const double *restrict x, __global const double *restrict y, __global double *restrict out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = sqrt(x[i]) / y[i];
}
