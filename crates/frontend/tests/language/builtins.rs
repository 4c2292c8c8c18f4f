//! Corners of the built-in functions that neither the accuracy suite nor the kernel tests reach.

use crate::{compile, run};

/// Each claim is an OpenCL C expression that must hold. `f`, `h` and `n` are variables for second results.
fn assert_all(claims: &[&str]) {
    let body: String = claims.iter().map(|claim| format!("*holds++ = {claim};\n")).collect();
    let program = compile(&format!("kernel void k(global bool *holds) {{ float f; half h; int n;\n{body} }}"));
    let holds = run(&program, &[&vec![0; claims.len()]]).remove(0);
    let broken: Vec<_> = claims.iter().zip(holds).filter(|(_, holds)| *holds == 0).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn exact_results_are_exact() {
    assert_all(&[
        "pow(2.0f, 10.0f) == 1024 && pow(10.0f, 3.0f) == 1000 && pown(-3.0f, 3) == -27 && pow(81.0, 0.25) == 3",
        "exp(0.0f) == 1 && exp2(-3.0f) == 0.125f && exp10(2.0f) == 100 && log2(8.0f) == 3 && log10(1000.0) == 3",
        "cos(0.0f) == 1 && sinpi(0.5f) == 1 && cospi(1.0) == -1 && tanpi(0.25f) == 1 && atan2pi(1.0f, 1.0f) == 0.25f",
        "rsqrt(4.0f) == 0.5f && cbrt(-27.0f) == -3 && hypot(3.0f, 4.0f) == 5 && tgamma(6.0f) == 120",
        "native_divide(1.0f, 4.0f) == 0.25f && half_recip(8.0f) == 0.125f && native_exp2(2.0f) == 4",
    ]);
}

#[test]
fn second_results_are_stored() {
    assert_all(&[
        "sincos(1.0f, &f) == sin(1.0f) && f == cos(1.0f)",
        "sincos((half)2, &h) == sin((half)2) && h == cos((half)2)",
        "remquo(-47.0f, 4.0f, &n) == 1 && n == -12",
        "remquo(5.0, 2.0, &n) == 1 && n == 2",
        "lgamma_r(-0.5f, &n) == lgamma(-0.5f) && n == -1",
        "frexp(0x1p-140f, &n) == 0.5f && n == -139 && logb(0x1p-1070) == -1070",
        "ilogb(0.0f) == FP_ILOGB0 && ilogb(NAN) == FP_ILOGBNAN && isnan(nan(1u))",
        "fract(-0x1p-30f, &f) == 0x1.fffffep-1f && f == -1",
    ]);
}

#[test]
fn geometry_neither_overflows_nor_underflows() {
    assert_all(&[
        "length((float2)(0x3p100f, 0x4p100f)) == 0x5p100f && length((float3)(0x3p-145f, 0, 0x4p-145f)) == 0x5p-145f",
        "distance((double2)(1, 1), (double2)(4, 5)) == 5 && fast_length((float4)(1)) == 2 && length(-2.0f) == 2",
        "all(normalize((float4)(0x1p127f)) == 0.5f) && all(normalize((float2)(0)) == 0)",
        "all(normalize((float2)(-INFINITY, 7)) == (float2)(-1, 0))",
        "dot((float3)(1, 2, 3), (float3)(4, 5, 6)) == 32",
        "all(cross((float4)(1, 2, 3, 9), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))",
    ]);
}

#[test]
fn conversions_round_as_named() {
    assert_all(&[
        "convert_float_rtz(1e300) == FLT_MAX && convert_float_rtp(1e300) == INFINITY && convert_float_rtp(-1e300) == -FLT_MAX",
        "convert_float_rtp(1e-300) == 0x1p-149f && convert_float_rtn(1e-300) == 0 && convert_float_rtp(0.0) == 0",
        "convert_float_rtz(ULONG_MAX) == 0x1.fffffep63f && convert_double_rtn(LONG_MIN + 1) == -0x1p63",
        "convert_half_rtp(2049) == 2050 && convert_half_rtz(70000) == 65504 && convert_float_rtp(0) == 0",
        "convert_uchar_sat(-1L) == 0 && convert_long_sat(ULONG_MAX) == LONG_MAX && convert_ulong_sat((char)-1) == 0",
        "convert_int_sat(NAN) == 0 && convert_int_rtn(-0x1p-140f) == -1 && convert_short_sat_rte(1e9) == SHRT_MAX",
    ]);
}
