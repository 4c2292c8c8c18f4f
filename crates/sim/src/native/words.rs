//! Operators on values that are held in whole words, the lowest first, with zeros above their width.

use sluice_ir::{BigUint, Operator, Operator::*};

pub fn words_for(width: u32) -> usize {
    width.div_ceil(64) as usize
}

/// The bits that count in the last word of a value.
pub fn last_mask(width: u32) -> u64 {
    u64::MAX >> (width.wrapping_neg() % 64)
}

/// The result of an operator whose operands and result are each one word, unless it needs [`in_many`]. The first
/// operand has `from` bits.
#[inline(always)]
pub fn in_one(operator: Operator, [a, b, c]: [u64; 3], from: u32, width: u32) -> Option<u64> {
    let signed = |word: u64| (word << (64 - from)) as i64 >> (64 - from);
    let result = match operator {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl | LShr if b >= 64 => 0,
        Shl => a << b,
        LShr => a >> b,
        AShr => (signed(a) >> b.min(63)) as u64,
        Eq => (a == b).into(),
        ULt => (a < b).into(),
        SLt => (signed(a) < signed(b)).into(),
        Select => std::hint::select_unpredictable(a != 0, b, c),
        Slice(low) => a >> low,
        ZExt => a,
        SExt => signed(a) as u64,
        _ if operator.is_float() => operator.evaluate_float([a, b, c], from, width),
        _ => return None,
    };
    Some(result & last_mask(width))
}

/// Sets `result` for operands given as words and width.
pub fn in_many<'a>(operator: Operator, args: impl Iterator<Item = (&'a [u64], u32)>, result: &mut [u64], width: u32) {
    let mut args = args;
    let mut next = || args.next().expect("the operator has this operand").0;
    match operator {
        Select => {
            let (condition, if_set, if_clear) = (next(), next(), next());
            result.copy_from_slice(if condition[0] != 0 { if_set } else { if_clear });
        }
        Slice(low) => shift_down(next(), low.into(), result),
        LShr => {
            let (whole, count) = (next(), next());
            shift_down(whole, if count[1..].iter().all(|&word| word == 0) { count[0] } else { u64::MAX }, result);
        }
        Concat | ZExt => {
            result.fill(0);
            args.fold(0, |low, (part, bits)| {
                insert(part, low, result);
                low + bits
            });
        }
        Eq => result[0] = (next() == next()).into(),
        And | Or | Xor | Not => {
            let a = next();
            let b = if operator == Not { a } else { next() };
            for ((word, &a), &b) in result.iter_mut().zip(a).zip(b) {
                *word = in_one(operator, [a, b, 0], 64, 64).expect("it works bit by bit");
            }
        }
        _ => {
            let args: Vec<_> = args.map(|(words, width)| (to_number(words), width)).collect();
            let args: Vec<_> = args.iter().map(|(number, width)| (number, *width)).collect();
            set_to_number(result, &operator.evaluate(&args, width));
        }
    }
    result[result.len() - 1] &= last_mask(width);
}

/// Each bit of the mask chooses a byte.
pub fn blend([mask, if_set, if_clear]: [&[u64]; 3], result: &mut [u64]) {
    for (at, word) in result.iter_mut().enumerate() {
        let bits = (mask[at / 8] >> (at % 8 * 8)) as u8;
        let chosen = u64::from_le_bytes(std::array::from_fn(|byte| (bits >> byte & 1) * u8::MAX));
        *word = if_set[at] & chosen | if_clear[at] & !chosen;
    }
}

fn shift_down(whole: &[u64], count: u64, result: &mut [u64]) {
    let word = |at: u64| u128::from(whole.get(at as usize).copied().unwrap_or(0));
    for (part, at) in result.iter_mut().zip(count / 64..) {
        *part = ((word(at + 1) << 64 | word(at)) >> (count % 64)) as u64;
    }
}

fn insert(part: &[u64], low: u32, whole: &mut [u64]) {
    for (&word, at) in part.iter().zip(low as usize / 64..) {
        let moved = u128::from(word) << (low % 64);
        whole[at] |= moved as u64;
        if let Some(above) = whole.get_mut(at + 1) {
            *above |= (moved >> 64) as u64;
        }
    }
}

fn to_number(words: &[u64]) -> BigUint {
    BigUint::new(words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect())
}

pub fn set_to_number(words: &mut [u64], number: &BigUint) {
    let mut digits = number.iter_u64_digits();
    words.fill_with(|| digits.next().unwrap_or(0));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operand(random: &mut fastrand::Rng, width: u32) -> Vec<u64> {
        let mut words = vec![0; words_for(width)];
        match random.u8(..4) {
            0 => words[0] = random.u64(..140),
            1 => words.fill(u64::MAX),
            _ => words.fill_with(|| random.u64(..)),
        }
        *words.last_mut().unwrap() &= last_mask(width);
        words
    }

    #[test]
    fn words_give_what_numbers_give() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [x, y] = [(); 2].map(|()| [1, 7, 32, 63, 64, 65, 128, 200][random.usize(..8)]);
            let (narrow, wide) = (x.min(y), x.max(y));
            let shapes: [(&[Operator], &[u32], u32); 9] = [
                (&[Add, Sub, And, Or, Xor, UDiv, SRem], &[x, x], x),
                (&[Mul, SMul], &[x, y], wide),
                (&[Not, LeadingZeros], &[x], x),
                (&[Shl, LShr, AShr], &[x, y], x),
                (&[Eq, ULt, SLt], &[x, x], 1),
                (&[Select], &[1, x, x], x),
                (&[Slice(random.u32(..=wide - narrow))], &[wide], narrow),
                (&[Concat], &[x, y, x], 2 * x + y),
                (&[ZExt, SExt], &[narrow], wide),
            ];
            for (operators, widths, width) in shapes {
                let args: Vec<_> = widths.iter().map(|&width| operand(&mut random, width)).collect();
                let numbers: Vec<_> = args.iter().map(|words| to_number(words)).collect();
                for &operator in operators {
                    let right = operator.evaluate(&numbers.iter().zip(widths.to_vec()).collect::<Vec<_>>(), width);
                    let mut result = vec![7; words_for(width)];
                    in_many(operator, args.iter().map(|it| &it[..]).zip(widths.to_vec()), &mut result, width);
                    assert_eq!(to_number(&result), right, "{operator:?} of {args:?} with {widths:?}");
                    if width <= 64 && widths.iter().all(|&width| width <= 64) {
                        let words = [0, 1, 2].map(|at| args.get(at).map_or(0, |words| words[0]));
                        let found = in_one(operator, words, widths[0], width);
                        assert!(found.is_none_or(|word| word == result[0]), "{operator:?} of {args:?}");
                    }
                }
            }
        }
    }
}
