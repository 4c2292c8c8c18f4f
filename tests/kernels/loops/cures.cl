// `ivdep` is suggested only where it could be written and be true.
//! boards: a10gx
//! report: a10gx loops[line=9].limit.cure has printf
//! report: a10gx loops[line=15].limit.cure has atomic
//! report: a10gx loops[line=21].limit.cure has ivdep

__kernel void printing(int n)
{
    for (int i = 0; i < n; i++)
        printf("%d\n", i);
}

__kernel void counting(__global int *bins, int n)
{
    for (int i = 0; i < n; i++)
        atomic_inc(&bins[i & 7]);
}

__kernel void scattering(__global int *x, int n)
{
    for (int i = 0; i < n; i++)
        x[x[i]] += 1;
}
