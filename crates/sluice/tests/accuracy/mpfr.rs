//! The true values of math functions, from MPFR.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long, c_void};
use std::mem::MaybeUninit;

const PRECISION: c_long = 128;
const NEAREST: c_int = 0;

/// MPFR's `__mpfr_struct`.
#[repr(C)]
pub struct Number {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

macro_rules! functions {
    (unary: $($unary:ident)*; binary: $($binary:ident)*; with_whole: $($whole:ident)*;) => {
        #[link(name = "libmpfr.so.6", modifiers = "+verbatim")]
        unsafe extern "C" {
            fn mpfr_init2(number: *mut Number, precision: c_long);
            fn mpfr_clear(number: *mut Number);
            fn mpfr_set_d(to: *mut Number, from: f64, rounding: c_int) -> c_int;
            fn mpfr_get_d(from: *const Number, rounding: c_int) -> f64;
            fn mpfr_sub_d(to: *mut Number, a: *const Number, b: f64, rounding: c_int) -> c_int;
            fn mpfr_lgamma(to: *mut Number, sign: *mut c_int, x: *const Number, rounding: c_int) -> c_int;
            $(fn $unary(to: *mut Number, x: *const Number, rounding: c_int) -> c_int;)*
            $(fn $binary(to: *mut Number, x: *const Number, y: *const Number, rounding: c_int) -> c_int;)*
            $(fn $whole(to: *mut Number, x: *const Number, n: c_long, rounding: c_int) -> c_int;)*
        }

        /// `name` is MPFR's, without its prefix.
        pub fn evaluate(name: &str, x: f64, y: f64) -> Number {
            let (mut result, x, n, y) = (Number::new(0.0), Number::new(x), y as c_long, Number::new(y));
            unsafe {
                match name {
                    $(_ if name == &stringify!($unary)[5..] => $unary(&mut result, &x, NEAREST),)*
                    $(_ if name == &stringify!($binary)[5..] => $binary(&mut result, &x, &y, NEAREST),)*
                    $(_ if name == &stringify!($whole)[5..] => $whole(&mut result, &x, n, NEAREST),)*
                    "lgamma" => mpfr_lgamma(&mut result, &mut 0, &x, NEAREST),
                    _ => panic!("MPFR has no `{name}`"),
                }
            };
            result
        }
    };
}

functions! {
    unary: mpfr_acos mpfr_acosh mpfr_acospi mpfr_asin mpfr_asinh mpfr_asinpi mpfr_atan mpfr_atanh mpfr_atanpi mpfr_cbrt
        mpfr_cos mpfr_cosh mpfr_cospi mpfr_erf mpfr_erfc mpfr_exp mpfr_exp2 mpfr_exp10 mpfr_expm1 mpfr_gamma mpfr_log
        mpfr_log2 mpfr_log10 mpfr_log1p mpfr_rec_sqrt mpfr_rint_ceil mpfr_rint_floor mpfr_rint_round mpfr_rint_roundeven
        mpfr_rint_trunc mpfr_sin mpfr_sinh mpfr_sinpi mpfr_sqrt mpfr_tan mpfr_tanh mpfr_tanpi;
    binary: mpfr_atan2 mpfr_atan2pi mpfr_dim mpfr_fmod mpfr_hypot mpfr_pow mpfr_powr mpfr_remainder;
    with_whole: mpfr_mul_2si mpfr_pow_si mpfr_rootn_si;
}

impl Number {
    fn new(value: f64) -> Self {
        let mut number = MaybeUninit::uninit();
        unsafe {
            mpfr_init2(number.as_mut_ptr(), PRECISION);
            mpfr_set_d(number.as_mut_ptr(), value, NEAREST);
            number.assume_init()
        }
    }

    pub fn nearest(&self) -> f64 {
        unsafe { mpfr_get_d(self, NEAREST) }
    }

    /// The distance to `other` in units of `2^power`.
    pub fn distance(&self, other: f64, power: i32) -> f64 {
        let (mut difference, mut scaled) = (Self::new(0.0), Self::new(0.0));
        unsafe {
            mpfr_sub_d(&mut difference, self, other, NEAREST);
            mpfr_mul_2si(&mut scaled, &difference, (-power).into(), NEAREST);
        }
        scaled.nearest().abs()
    }
}

impl Drop for Number {
    fn drop(&mut self) {
        unsafe { mpfr_clear(self) }
    }
}
