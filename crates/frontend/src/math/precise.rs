//! Real numbers at compile time, for constants and tables. Integer arithmetic makes them the same on every machine.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use std::ops;
use std::sync::LazyLock;

/// The bits after the point.
const POINT: u32 = 128;
/// A series ends at a term with this few bits, which leaves 100 right ones.
const NEGLIGIBLE_BITS: u64 = 24;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precise(BigInt);

pub static PI: LazyLock<Precise> = LazyLock::new(|| Precise(pi(POINT)));
pub static LN_2: LazyLock<Precise> = LazyLock::new(|| odd_series(&ratio(1, 3), 1) * 2);
pub static LN_10: LazyLock<Precise> = LazyLock::new(|| whole(10).ln());

pub fn whole(number: i64) -> Precise {
    Precise(BigInt::from(number) << POINT)
}

pub fn ratio(above: i64, below: i64) -> Precise {
    whole(above) / below
}

/// Pi times `2^point`, by Machin's formula.
pub fn pi(point: u32) -> BigInt {
    let guarded = point + 32;
    let arccot = |n: i64| {
        let powers = std::iter::successors(Some((BigInt::from(1) << guarded) / n), |power| Some(power / -(n * n)));
        powers
            .take_while(|power| power.bits() > 0)
            .zip((1..).step_by(2))
            .map(|(power, odd)| power / odd)
            .sum::<BigInt>()
    };
    (arccot(5) * 16 - arccot(239) * 4) >> 32
}

/// Sums terms that each follow from the one before and their own number, from 1.
fn series(first: Precise, next: impl Fn(Precise, i64) -> Precise) -> Precise {
    let (mut sum, mut term) = (first.clone(), first);
    for index in 1.. {
        term = next(term, index);
        if term.0.bits() < NEGLIGIBLE_BITS {
            break;
        }
        sum = sum + &term;
    }
    sum
}

/// `atanh` for a sign of 1, and `atan` for -1.
fn odd_series(x: &Precise, sign: i64) -> Precise {
    let square = x.square() * sign;
    series(x.clone(), |term, n| term * &square * (2 * n - 1) / (2 * n + 1))
}

impl Precise {
    /// The nearest whole number to this times `2^point`.
    pub fn scaled(&self, point: u32) -> BigInt {
        (((&self.0 << (point + 1)) >> POINT) + 1) >> 1
    }

    /// The power of two at or below the magnitude.
    pub fn exponent(&self) -> i64 {
        self.0.bits() as i64 - 1 - i64::from(POINT)
    }

    pub fn floor(&self) -> i64 {
        (&self.0 >> POINT).to_i64().unwrap_or(i64::MAX)
    }

    pub fn square(&self) -> Self {
        self.clone() * self
    }

    pub fn recip(&self) -> Self {
        whole(1) / self
    }

    pub fn sqrt(&self) -> Self {
        Self((&self.0 << POINT).sqrt())
    }

    pub fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    /// For a magnitude up to about 1, as are `sin`, `atan` and `erf`.
    pub fn exp(&self) -> Self {
        series(whole(1), |term, n| term * self / n)
    }

    /// For a number above three quarters.
    pub fn ln(&self) -> Self {
        let halvings = (self.clone() * 4 / 3).exponent().max(0);
        let near_one = Self(&self.0 >> halvings);
        odd_series(&((near_one.clone() - 1) / &(near_one + 1)), 1) * 2 + &(LN_2.clone() * halvings)
    }

    pub fn sin(&self) -> Self {
        let square = self.square();
        series(self.clone(), |term, n| term * &square / (-2 * n * (2 * n + 1)))
    }

    pub fn atan(&self) -> Self {
        odd_series(&(self.clone() / &((self.square() + 1).sqrt() + 1)), -1) * 2
    }

    pub fn erf(&self) -> Self {
        let square = self.square();
        series(self.clone(), |term, n| term * &square * (1 - 2 * n) / (n * (2 * n + 1))) * 2 / &PI.sqrt()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $with_precise:expr, $with_whole:expr;)*) => {$(
        impl ops::$name<&Precise> for Precise {
            type Output = Self;

            fn $method(self, other: &Precise) -> Self {
                let ($a, $b) = (self.0, &other.0);
                Self($with_precise)
            }
        }

        impl ops::$name<i64> for Precise {
            type Output = Self;

            fn $method(self, $b: i64) -> Self {
                let $a = self.0;
                Self($with_whole)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a + b, a + whole(b).0;
    Sub sub |a, b| a - b, a - whole(b).0;
    Mul mul |a, b| (a * b) >> POINT, a * b;
    Div div |a, b| (a << POINT) / b, a / b;
}
