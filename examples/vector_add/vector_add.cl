__kernel void vector_add(__global const float *x, __global const float *y, __global float *sum)
{
    int i = get_global_id(0);
    sum[i] = x[i] + y[i];
}
