//! A way to deal the words of an array out to banks, and what is known of the bank that each access goes to.

use crate::affine::{Affine, Polynomial, steady_quotient};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use std::collections::BTreeSet;

/// Each run of `stride` bytes goes to the next of `count` banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digit {
    pub stride: u32,
    pub count: u32,
}

/// A bank's number has these digits, the longest stride first. Each repeats a whole number of times in the one before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scheme(pub Vec<Digit>);

impl Scheme {
    pub fn with(&self, digit: Digit) -> Option<Self> {
        let mut digits: Vec<Digit> = self.0.iter().copied().chain([digit]).filter(|digit| digit.count > 1).collect();
        digits.sort_by(|a, b| b.cmp(a));
        let period = |digit: &Digit| u64::from(digit.stride) * u64::from(digit.count);
        let nests = digits.windows(2).all(|pair| u64::from(pair[0].stride) % period(&pair[1]) == 0);
        (nests && period(&digit) < 1 << 30).then_some(Self(digits))
    }

    pub fn banks(&self) -> usize {
        self.0.iter().map(|digit| digit.count as usize).product()
    }

    /// Each digit with the number of times that it repeats, in an array of `bytes`.
    pub fn repeats(&self, bytes: u32) -> impl Iterator<Item = (Digit, u32)> {
        let regions = std::iter::once(bytes).chain(self.0.iter().map(|digit| digit.stride));
        self.0.iter().zip(regions).map(|(&digit, region)| (digit, region.div_ceil(digit.stride * digit.count)))
    }

    pub fn bank_bytes(&self, bytes: u32) -> u32 {
        self.repeats(bytes).map(|(_, rows)| rows).product::<u32>() * self.0.last().map_or(bytes, |digit| digit.stride)
    }

    /// The bank of a byte, and its offset there.
    pub fn locate(&self, bytes: u32, offset: u32) -> (usize, u32) {
        let (mut bank, mut row, mut rest) = (0, 0, offset);
        for (Digit { stride, count }, rows) in self.repeats(bytes) {
            (bank, row) = (bank * count + rest / stride % count, row * rows + rest / stride / count);
            rest %= stride;
        }
        (bank as usize, row * self.0.last().map_or(0, |digit| digit.stride) + rest)
    }

    pub fn bank(&self, digits: impl IntoIterator<Item = u32>) -> usize {
        self.0.iter().zip(digits).fold(0, |bank, (digit, value)| bank * digit.count as usize + value as usize)
    }
}

/// Accesses under one predicate whose offsets are constants apart.
pub struct Family {
    pub variable: Polynomial,
    pub constants: Vec<i64>,
    /// The values of the variable part that keep all of them inside the array.
    pub inside: (i64, i64),
}

/// The accesses of one array.
pub struct Usage<'a> {
    pub affine: &'a Affine<'a>,
    pub memory: &'a Memory,
    pub word: u32,
    pub families: Vec<Family>,
    /// In program order, each with its family and the constant of its offset.
    pub accesses: Vec<(Value, usize, i64)>,
}

/// How one digit of the banks of some accesses moves at run time. They all move together, so their places stay distinct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Motion {
    Fixed,
    /// The same unknown is added to each place. The numbers tell unknowns apart.
    Rotates(usize, u32),
    /// Each place is combined with the same unknown by exclusive or.
    Flips(usize),
}

/// The motion and the place of an access, for each digit.
#[derive(Clone, Default)]
pub struct Placement {
    pub motions: Vec<Motion>,
    pub places: Vec<u32>,
}

/// What one digit of a family's banks depends on.
struct Shape {
    /// The range of the terms that are not multiples of the stride.
    low: Option<(i64, i64)>,
    /// The motion and place of the other terms, and those if the constants add nothing.
    high: Option<[(Motion, u32); 2]>,
    unknown: usize,
}

impl<'a> Usage<'a> {
    pub fn new(affine: &'a Affine<'a>, memory: &'a Memory, values: &[Value]) -> Self {
        let (kernel, word) = (affine.kernel, affine.kernel.access_bytes(values[0]));
        let (mut families, mut numbers, mut accesses) = (Vec::<Family>::new(), FxHashMap::default(), Vec::new());
        for &value in values {
            let offset = affine.offset(value);
            let (variable, constant) = (offset.without_constant(), i64::from(offset.constant_term()));
            let key = (variable.clone(), kernel[value].scope, kernel[value].args[0]);
            let number = *numbers.entry(key).or_insert(families.len());
            if number == families.len() {
                families.push(Family { variable, constants: Vec::new(), inside: (i64::MIN, i64::MAX) });
            }
            let Family { constants, inside, .. } = &mut families[number];
            *inside = (inside.0.max(-constant), inside.1.min(i64::from(memory.bytes) - i64::from(word) - constant));
            constants.push(constant);
            accesses.push((value, number, constant));
        }
        let mut usage = Self { affine, memory, word, families, accesses };
        usage.confine_to_rows();
        usage
    }

    /// Where unrolling one statement names each row of an array, as in `a[k][index[k]]`, each index stays in its row.
    fn confine_to_rows(&mut self) {
        let ([stride, _, ..], kernel) = (&self.memory.strides[..], self.affine.kernel) else { return };
        let (stride, rows) = (i64::from(*stride), i64::from(self.memory.bytes / stride.max(&1)));
        let mut statements: FxHashMap<(Pos, Scope), Vec<(usize, i64)>> = FxHashMap::default();
        for &(value, family, constant) in &self.accesses {
            statements.entry((kernel[value].pos, kernel[value].scope)).or_default().push((family, constant));
        }
        for members in statements.values() {
            let starts: BTreeSet<i64> = members.iter().map(|&(_, constant)| constant).collect();
            let is_subscript = |&(family, constant): &(usize, i64)| {
                let Family { variable, constants, .. } = &self.families[family];
                variable.coefficients().all(|step| 0 < step && i64::from(step) < stride)
                    && constants.iter().all(|&own| own == constant)
            };
            if starts.into_iter().eq((0..rows).map(|row| row * stride)) && members.iter().all(is_subscript) {
                members
                    .iter()
                    .for_each(|&(family, _)| self.families[family].inside = (0, stride - i64::from(self.word)));
            }
        }
    }

    /// The row of `stride` bytes that an access stays in, where its family would leave the array if it did not.
    pub fn pinned_row(&self, family: usize, constant: i64, stride: u32) -> Option<i64> {
        let Family { variable, inside: (low, high), .. } = &self.families[family];
        let is_unbounded = low < high && !variable.0.is_empty() && self.affine.range(variable).is_none();
        steady_quotient((low + constant, high + constant), stride).filter(|_| is_unbounded)
    }

    /// For each access.
    pub fn placements(&self, scheme: &Scheme) -> Vec<Placement> {
        let mut placements = vec![Placement::default(); self.accesses.len()];
        for &digit in &scheme.0 {
            let shapes = self.shapes(digit);
            let wrap = |place: i64| place.rem_euclid(digit.count.into()) as u32;
            for (placement, &(_, family, constant)) in placements.iter_mut().zip(&self.accesses) {
                let Shape { low, high, unknown } = shapes[family];
                let row = low.and_then(|(low, high)| steady_quotient((low + constant, high + constant), digit.stride));
                let (motion, place) = match (self.pinned_row(family, constant, digit.stride), row.zip(high)) {
                    (Some(row), _) => (Motion::Fixed, wrap(row)),
                    (_, Some((row, [_, alone]))) if wrap(row) == 0 => alone,
                    (_, Some((row, [(motion, place), _]))) => (motion, wrap(row + i64::from(place))),
                    _ => {
                        let phase = constant.rem_euclid(digit.stride.into()) as u32;
                        (Motion::Rotates(unknown, phase + 1), wrap(constant.div_euclid(digit.stride.into())))
                    }
                };
                placement.motions.push(motion);
                placement.places.push(place);
            }
        }
        placements
    }

    fn shapes(&self, Digit { stride, count }: Digit) -> Vec<Shape> {
        let affine = self.affine;
        let mut numbers: FxHashMap<Polynomial, usize> = FxHashMap::default();
        let mut number = |polynomial: Polynomial| {
            let next = numbers.len();
            *numbers.entry(polynomial).or_insert(next)
        };
        let parts: Vec<_> = self.families.iter().map(|family| family.variable.divide(stride)).collect();
        let residues: Vec<_> = parts.iter().map(|(high, _)| affine.residue(high, count)).collect();
        let flips: Vec<_> = residues.iter().map(|residue| affine.flipped(residue, count)).collect();
        let sources: FxHashSet<_> = flips.iter().flatten().map(|(source, _)| source).collect();
        let is_flipped = |residue: &Polynomial| sources.contains(residue);
        let shape = |(at, family): (usize, &Family)| {
            let (residue, (high, low)) = (&residues[at], &parts[at]);
            let is_fixed = residue.as_constant().is_some();
            let motion = if is_fixed { Motion::Fixed } else { Motion::Rotates(number(residue.without_constant()), 0) };
            let added = (motion, residue.constant_term() as u32);
            let inverse = || affine.residue(&Polynomial::constant(-1).plus(residue, -1), count);
            let alone = match &flips[at] {
                Some((source, bits)) => (Motion::Flips(number(source.clone())), *bits),
                None if is_flipped(residue) => (Motion::Flips(number(residue.clone())), 0),
                None if is_flipped(&inverse()) => (Motion::Flips(number(inverse())), count - 1),
                None => added,
            };
            // A division of an unbounded index is right only near the array, so it speaks for its own family alone.
            let is_exact = is_fixed || count.is_power_of_two() || affine.range(&high.divide(count).1).is_some();
            Shape {
                low: affine.range(low),
                high: is_exact.then_some([added, alone]),
                unknown: number(family.variable.clone()),
            }
        };
        self.families.iter().enumerate().map(shape).collect()
    }
}
