// The built-in functions whose results are exact.
//! run: integers i32[64]=bits i32[2048]=zero global=21
//! run: integers i32[64]=within:300 i32[2048]=zero global=21
//! run: floats f32[64]=within:9 f32[2048]=zero global=21
//! run: floats f32[64]=ramp:-0.25 f32[2048]=zero global=21
//! run: conversions i32[64]=bits f32[64]=within:300 i32[2048]=zero global=21
//! run: vectors f32[64]=within:9 f32[512]=zero u16[64]=zero global=8

kernel void integers(global const int *in, global int *out) {
    int i = get_global_id(0), a = in[i], b = in[i + 21], c = in[i + 42];
    global int *to = out + 16 * i;
    to[0] = abs(a) ^ abs_diff(a, b) ^ abs_diff((uchar)a, (uchar)c);
    to[1] = add_sat(a, b) ^ add_sat((ushort)a, (ushort)b);
    to[2] = sub_sat((char)a, (char)b) ^ sub_sat((uint)a, (uint)b);
    to[3] = hadd(a, b) ^ rhadd((uint)a, (uint)c);
    to[4] = mad_hi(a, b, c) ^ mul_hi((ushort)a, (ushort)b);
    to[5] = mad_sat((short)a, (short)b, (short)c) ^ mad_sat((uchar)a, (uchar)b, (uchar)c) << 16;
    to[6] = rotate(a, b) ^ upsample((short)a, (ushort)b);
    to[7] = mad24(a >> 8, b >> 20, c) ^ clz(a) ^ popcount(b) << 8;
    to[8] = bitselect(a, b, c) ^ select(a, b, c & 1) ^ select((int2)a, (int2)b, (int2)c).y << 1;
    to[9] = any((int2)(a, b)) + 2 * all((int3)(a, b, c)) + clamp(a, -100, 100);
}

kernel void floats(global const float *in, global float *out) {
    int i = get_global_id(0), exponent;
    float a = in[i], b = in[i + 21], whole;
    global float *to = out + 32 * i;
    vstore8((float8)(floor(a), ceil(a), trunc(a), rint(a), round(a), fdim(a, b), maxmag(a, b), sign(a)), 0, to);
    vstore4((float4)(nextafter(a, b), ldexp(a, -140 + i), fmod(b * 1000, 0.7f), step(a, b)), 2, to);
    to[12] = frexp(b, &exponent) + exponent + ilogb(b);
    to[13] = modf(b, &whole) - whole + fract(b, to + 14);
    to[15] = remainder(b, 0.5f) + isless(a, b) + isgreater((float2)a, (float2)b).x + signbit(a);
}

kernel void conversions(global const int *whole, global const float *real, global int *out) {
    int i = get_global_id(0), a = whole[i];
    float x = real[i];
    global int *to = out + 16 * i;
    vstore4((int4)(convert_char_sat(a >> 23), convert_ushort_sat(a >> 14), convert_int_sat((uint)a), convert_uint_sat(a)), 0, to);
    vstore4((int4)(convert_int_rte(x), convert_int_rtp(x), convert_char_sat_rtn(x), convert_uchar_sat(x)), 1, to);
    vstore3(as_int3((float3)(convert_float_rtz(a), convert_float_rtp(a), convert_float_rtn((uint)a))), 3, to);
}

kernel void vectors(global const float *in, global float *out, global half *halves) {
    int i = get_global_id(0);
    float4 a = vload4(i, in), b = vload4(i, in + 31);
    vstore4(shuffle2(a, b, as_uint4(a)), i, out);
    vstore_half3_rtz(a.xyz, i, halves);
    vstorea_half3_rtp(b.xyz, i, halves + 32);
    vstore3(vload_half3(i, halves) + vloada_half3(i, halves + 32), i, out + 64);
}
