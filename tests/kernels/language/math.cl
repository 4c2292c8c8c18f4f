// Every engine gives the same bits, and the common functions take one input a cycle.
//! not portable: the specification bounds these results but does not fix them
//! run: common f32[200]=bits f32[200]=within:9 f32[200]=zero i32=200
//! run: common f32[200]=within:40 f32[200]=within:9 f32[200]=zero i32=200
//! report: * loops[line=8].ii = 1

kernel void common(global const float *restrict xs, global const float *restrict ys, global int *restrict out, int n) {
    for (int i = 0; i < n; i++) {
        float x = xs[i], y = ys[i];
        out[i] = as_int(exp(x)) + as_int(log(x)) + as_int(sin(x)) + as_int(cos(y)) + as_int(pow(x, y)) +
                 as_int(atan2(x, y)) + as_int(rsqrt(x));
    }
}
