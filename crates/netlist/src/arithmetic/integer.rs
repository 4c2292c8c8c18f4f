//! Integer multipliers, dividers, shifters and bit counters.

use sluice_board::Device;
use sluice_ir::{Expr, Operator, Operator::*, bits_for};

/// A factor this narrow is multiplied in logic.
pub const MAX_LOGIC_FACTOR: u32 = 3;

/// A partial product: its bits, their weight, and whether they are signed.
type Term<'n> = (Expr<'n>, u32, bool);

pub fn multiply<'n>(a: Expr<'n>, b: Expr<'n>, width: u32, signed: bool, device: &Device) -> Expr<'n> {
    let largest = device.multipliers.last().map_or(18, |mode| mode.bits);
    // Beside a signed piece, an unsigned one needs a spare bit.
    let pieces = |x: Expr<'n>| {
        let (mut pieces, mut low) = (Vec::new(), 0);
        while x.width() - low > largest {
            pieces.push((x.slice(low, largest - u32::from(signed)), low, false));
            low += largest - u32::from(signed);
        }
        pieces.push((x.above(low), low, signed));
        pieces
    };
    let mut terms = Vec::new();
    for (x, x_low, x_signed) in pieces(a) {
        for (y, y_low, y_signed) in pieces(b).into_iter().filter(|&(_, y_low, _)| x_low + y_low < width) {
            let (low, is_signed) = (x_low + y_low, x_signed || y_signed);
            let bits = (x.width() + y.width()).min(width - low);
            let factor =
                |z: Expr<'n>, z_signed: bool| z.resize((z.width() + u32::from(is_signed && !z_signed)).min(bits));
            terms.push((small_product(factor(x, x_signed), factor(y, y_signed), bits, is_signed), low, is_signed));
        }
    }
    terms.sort_by_key(|&(_, low, _)| low);
    let (sum, _, is_signed) = add_terms(&terms, width);
    sum.extend(width, is_signed)
}

fn small_product<'n>(a: Expr<'n>, b: Expr<'n>, width: u32, signed: bool) -> Expr<'n> {
    let (wide, narrow) = if a.width() < b.width() { (b, a) } else { (a, b) };
    if narrow.width() > MAX_LOGIC_FACTOR {
        // In one order, the equal parts of a square are one cell.
        let factors = if a.value < b.value { [a, b] } else { [b, a] };
        return Expr::apply(if signed { SMul } else { Mul }, &factors, width);
    }
    (0..narrow.width()).fold(a.number(0u8, width), |sum, bit| {
        let row = wide.when(narrow.bit(bit)).extend(width, signed).shift_up(bit);
        if signed && bit + 1 == narrow.width() { sum - row } else { sum + row }
    })
}

/// Adds terms that are sorted by weight. Bits below the heavier of two need no adder.
fn add_terms<'n>(terms: &[Term<'n>], width: u32) -> Term<'n> {
    if let [only] = terms {
        return *only;
    }
    let (lighter, heavier) = terms.split_at(terms.len() / 2);
    let ((a, low, a_signed), (b, high, b_signed)) = (add_terms(lighter, width), add_terms(heavier, width));
    let end = ((low + a.width()).max(high + b.width()) + 1 + u32::from(a_signed != b_signed)).min(width);
    let a = a.extend(end - low, a_signed);
    let sum = a.above(high - low) + b.extend(end - high, b_signed);
    (if high == low { sum } else { Expr::concat(&[a.slice(0, high - low), sum]) }, low, a_signed || b_signed)
}

pub fn negate_if<'n>(x: Expr<'n>, negate: Expr<'n>) -> Expr<'n> {
    (x ^ negate.resize_signed(x.width())) + negate.resize(x.width())
}

/// `a - b` and whether it did not borrow, from one carry chain.
pub fn try_subtract<'n>(a: Expr<'n>, b: Expr<'n>) -> (Expr<'n>, Expr<'n>) {
    let difference = a.resize(a.width() + 1) - b.resize(a.width() + 1);
    (difference.slice(0, a.width()), !difference.sign())
}

/// Restoring division. After `k` steps the remainder has only `k` bits, which halves the array.
pub fn divide<'n>(dividend: Expr<'n>, divisor: Expr<'n>) -> (Expr<'n>, Expr<'n>) {
    let width = dividend.width();
    let (mut remainder, mut quotient): (Option<Expr>, Vec<Expr>) = (None, Vec::new());
    // Whether the divisor has a bit at or above each place, built as a chain so that each costs one gate.
    let mut is_larger: Vec<Expr> = (1..width)
        .rev()
        .scan(dividend.number(0u8, 1), |any, bit| Some(*any | divisor.bit(bit)).inspect(|&more| *any = more))
        .collect();
    for bits in 1..=width {
        let incoming = dividend.bit(width - bits);
        let trial = remainder.map_or(incoming, |remainder| Expr::concat(&[incoming, remainder]));
        // One more bit stands for all of the divisor that is above the remainder.
        let rest = is_larger.pop().unwrap_or(incoming.like(0));
        let (difference, fits) = try_subtract(trial.resize(bits + 1), Expr::concat(&[divisor.slice(0, bits), rest]));
        remainder = Some(fits.select(difference.resize(bits), trial));
        quotient.insert(0, fits);
    }
    (Expr::concat(&quotient), remainder.unwrap_or(dividend))
}

pub fn shift<'n>(operator: Operator, x: Expr<'n>, count: Expr<'n>) -> Expr<'n> {
    let steps = bits_for(u64::from(x.width()) - 1).min(count.width());
    let by = |x: Expr<'n>, places: u32| x.binary(operator, x.number(places, 32));
    let shifted = (0..steps).fold(x, |x, step| count.bit(step).select(by(x, 1 << step), x));
    if steps < count.width() { count.above(steps).any().select(by(x, x.width()), shifted) } else { shifted }
}

/// Shifts right, and ORs all that falls off into the lowest bit.
pub fn shift_sticky<'n>(x: Expr<'n>, count: Expr<'n>) -> Expr<'n> {
    let steps = bits_for(u64::from(x.width()) - 1).min(count.width());
    let (mut shifted, mut lost) = (x, Vec::new());
    for step in (0..steps).rev() {
        lost.push(count.bit(step) & shifted.slice(0, 1 << step).any());
        shifted = count.bit(step).select(shifted.shift_down(1 << step), shifted);
    }
    if steps < count.width() {
        let is_far = count.above(steps).any();
        lost.push(is_far & x.any());
        shifted = shifted.when(!is_far);
    }
    Expr::concat(&[shifted.bit(0) | Expr::reduce(Or, &lost), shifted.above(1)])
}

/// As wide as it needs to be to count every bit.
pub fn leading_zeros(x: Expr<'_>) -> Expr<'_> {
    // Ones below the value stop the count at its width.
    let padding = (x.width() + 1).next_power_of_two() - x.width();
    count_in_tree(Expr::concat(&[!x.number(0u8, padding), x]))
}

fn count_in_tree(x: Expr<'_>) -> Expr<'_> {
    let half = x.width() / 2;
    let (low, high) = (x.slice(0, half), x.above(half));
    if half == 1 {
        return !high;
    }
    let is_empty = high.is(0);
    Expr::concat(&[is_empty.select(count_in_tree(low), count_in_tree(high)), is_empty])
}

pub fn count_ones(x: Expr<'_>) -> Expr<'_> {
    let (half, bits) = (x.width() / 2, bits_for(x.width().into()));
    if half == 0 { x } else { count_ones(x.slice(0, half)).resize(bits) + count_ones(x.above(half)).resize(bits) }
}
