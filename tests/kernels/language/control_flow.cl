//! run: early_exits i32[200]=below:50 i32[200]=zero i32=200
//! run: choose u8[300]=below:9 i32[300]=zero i32=300
//! run: into_loop i32[64]=below:100 i32[64]=zero i32=64
//! run: find i32[500]=below:200 i32[2]=zero i32=17 i32=500
//! run: find i32[50]=below:200 i32[2]=zero i32=-1 i32=50
//! run: collatz global=100 u32[100]=below:1000 u32[100]=zero

__kernel void early_exits(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        if (in[i] % 5 == 0)
            continue;
        int total = 0;
        for (int j = 0; j < in[i]; j++) {
            if (j * j > 300)
                break;
            if (total > 90 && i > 150)
                return;
            total += j;
        }
        out[i] = total;
    }
}

__kernel void choose(__global const uchar *restrict code, __global int *restrict out, int n)
{
    int state = 1;
    for (int i = 0; i < n; i++) {
        switch (code[i]) {
        case 0: state += 3;
        case 1: state ^= i; break;
        case 2: case 3: continue;
        case 5: state = -state; break;
        case 7: for (int k = 0; k < (state & 3); k++) state += k; break;
        default: state >>= 1;
        }
        out[i] = state;
    }
}

__kernel void into_loop(__global const int *restrict in, __global int *restrict out, int n)
{
    for (int i = 0; i < n; i++) {
        int x = in[i], steps = 0;
        if (x & 1)
            goto middle;
        while (x > 3) {
            x -= 3;
            steps += 10;
        middle:
            x >>= 1;
            steps++;
        }
        out[i] = steps * 100 + x;
    }
}

__kernel void find(__global const int *restrict in, __global int *restrict out, int key, int n)
{
    __global const int *at = in;
    int sum = 0;
    while (at < in + n && *at != key)
        sum += *at++;
    out[0] = at - in;
    out[1] = sum;
}

__kernel void collatz(__global const uint *restrict in, __global uint *restrict out)
{
    uint x = in[get_global_id(0)], steps = 0;
    do {
        x = x & 1 ? 3 * x + 1 : x / 2;
        steps++;
    } while (x > 1);
    out[get_global_id(0)] = steps;
}
