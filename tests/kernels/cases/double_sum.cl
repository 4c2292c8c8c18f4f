// One running sum of doubles: each addition needs the rounded result of the one before.
// Right outcome: by default II equals the adder's latency, the result is bit-exact with an in-order
// sum, and the report blames `total` at line 15 and suggests -ffp-reassociate. With that flag the
// loop has II 1 on partial sums the compiler sizes itself, and rounding may differ.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void sum_all(__global const double *restrict src,
                      __global double *restrict result,
                      int n)
{
    double total = 0.0;

    for (int i = 0; i < n; i++)
        total += src[i];

    *result = total;
}

//! run: sum_all f64[500]=within:1000 f64[1]=zero i32=500
//! report: * loops[line=14].limit.name = total
//! report: * loops[line=14].limit.lines = [15]
//! report: * loops[line=14].limit.cure = if another rounding is acceptable, build with -ffp-reassociate, which keeps several partial results
