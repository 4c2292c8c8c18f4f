//! Chooses the scheme for an array: the one that its attributes ask for, or else the cheapest that gives the best II.

use super::rounds::{self, Order};
use super::scheme::{Digit, Motion, Placement, Scheme, Usage};
use crate::affine::gcd;
use crate::arrange::Fabric;
use crate::attributes::{self, MAX_BANKS};
use sluice_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// In LUTs: what each RAM needs round it, and a division by a constant that is no power of two.
const RAM_OVERHEAD: u64 = 8;
const DIVIDER: u64 = 150;
/// How many counts above the least are tried, for accesses that are unevenly spaced.
const SPARE_COUNTS: u32 = 4;
const MAX_CANDIDATES: usize = 96;

pub struct Choice {
    pub scheme: Scheme,
    /// The banks that together make one word of a bank as the source sees it.
    pub lanes: u32,
    pub reason: String,
}

/// The sum of the IIs that the ports allow, then the area in LUTs.
type Score = (u64, u64);

pub fn choose(usage: &Usage, order: &Order, fabric: &Fabric) -> Choice {
    let (memory, word, given) = (usage.memory, usage.word, &usage.memory.attributes);
    let score = |scheme: &Scheme| score(usage, order, fabric, scheme);
    let best = |schemes: Vec<Scheme>| {
        schemes.into_iter().map(|scheme| (score(&scheme), scheme)).min_by_key(|(score, _)| *score)
    };
    let of_width = |bytes: u32| Scheme::default().with(Digit { stride: word, count: bytes / word }).unwrap_or_default();
    let width = given.number("bankwidth").map(|bytes| bytes as u32);
    let asked = |name: &str| format!("{} asks for this", given.get(name).map(attributes::spelling).unwrap_or_default());
    if let Some(bits) = given.get("bank_bits") {
        let width = attributes::bank_word_bytes(memory).next_multiple_of(word);
        let add = |scheme: Scheme, &bit: &i64| scheme.with(Digit { stride: width << bit, count: 2 }).unwrap_or(scheme);
        let scheme = bits.numbers.iter().fold(of_width(width), add);
        return Choice { scheme: joined(scheme), lanes: width / word, reason: asked("bank_bits") };
    }
    if let Some(count) = given.number("numbanks").map(|count| count as u32) {
        let element = Some(attributes::element_bytes(memory)).filter(|bytes| bytes % word == 0 && bytes / word <= 64);
        let mut shapes = vec![(width.or(element).unwrap_or(word), width.or(element).unwrap_or(word))];
        if width.is_none() {
            let fits = |&stride: &u32| u64::from(stride) * u64::from(count - 1) < memory.bytes.into();
            shapes.extend(strides(usage).into_iter().filter(fits).map(|stride| (word, stride)));
        }
        let schemes = shapes.into_iter().filter_map(|(width, stride)| of_width(width).with(Digit { stride, count }));
        let scheme = best(schemes.collect()).map(|(_, scheme)| scheme).unwrap_or_default();
        return Choice { lanes: (scheme.banks() as u32 / count).max(1), scheme, reason: asked("numbanks") };
    }
    let start = of_width(width.unwrap_or(word));
    let (lanes, plain, digits) = (start.banks() as u32, score(&start), candidates(usage));
    let mut chosen = (plain, start);
    loop {
        let fits = |scheme: &Scheme| scheme.banks() <= MAX_BANKS as usize;
        match best(digits.iter().filter_map(|&digit| chosen.1.with(digit)).filter(fits).collect()) {
            Some(better) if better.0 < chosen.0 => chosen = better,
            _ => break,
        }
    }
    let reason = match chosen.0 {
        score if score == plain => "more would not lower II or save RAM; `numbanks` sets them",
        (ii, _) if ii < plain.0 => "they let more accesses share a cycle; `numbanks` sets them",
        _ => "they take less RAM than one bank with its replicas; `numbanks` sets them",
    };
    Choice { scheme: chosen.1, lanes, reason: reason.into() }
}

/// Joins digits that follow on from each other, so that neighbouring words rotate through the banks as one.
fn joined(mut scheme: Scheme) -> Scheme {
    scheme.0.dedup_by(|lower, upper| {
        let follows = lower.stride * lower.count == upper.stride;
        if follows {
            *upper = Digit { stride: lower.stride, count: lower.count * upper.count };
        }
        follows
    });
    scheme
}

/// The strides that the declaration and the offsets suggest, shortest first.
fn strides(usage: &Usage) -> BTreeSet<u32> {
    let mut strides: BTreeSet<u32> = usage.memory.strides.iter().copied().chain([usage.word]).collect();
    for family in &usage.families {
        let apart = family.constants.iter().map(|constant| constant.abs_diff(family.constants[0]) as u32);
        strides.insert(apart.fold(0, gcd));
        strides.extend(family.variable.coefficients().map(i32::unsigned_abs));
    }
    strides.retain(|&stride| stride > 0 && stride < usage.memory.bytes && stride % usage.word == 0);
    strides
}

fn candidates(usage: &Usage) -> Vec<Digit> {
    let (kernel, bytes, strides) = (usage.affine.kernel, usage.memory.bytes, strides(usage));
    let mut together: BTreeMap<(Scope, bool), u32> = BTreeMap::new();
    for &(value, ..) in &usage.accesses {
        *together.entry((kernel[value].scope, kernel[value].is_store())).or_default() += 1;
    }
    let period = usage.families.iter().fold(0, |period, family| gcd(period, family.variable.granularity()));
    let mut digits = Vec::new();
    for &stride in &strides {
        let rows =
            |constants: &[i64]| constants.iter().map(|at| at.div_euclid(stride.into())).collect::<BTreeSet<_>>().len();
        let mut least: BTreeSet<u32> = usage.families.iter().map(|family| rows(&family.constants) as u32).collect();
        least.extend(together.values());
        let mut counts: BTreeSet<u32> = least.iter().map(|count| count.next_power_of_two()).collect();
        counts.extend(least.iter().filter(|&&count| count > 1).flat_map(|&count| count..=count + SPARE_COUNTS));
        // A whole dimension, or all members of a struct.
        let outer = usage.memory.strides.iter().copied().chain([bytes, period]);
        counts.extend(outer.filter(|outer| outer % stride == 0).map(|outer| outer / stride));
        let most = bytes.div_ceil(stride).min(MAX_BANKS as u32).min(4 * usage.accesses.len() as u32);
        digits
            .extend(counts.into_iter().filter(|count| (2..=most).contains(count)).map(|count| Digit { stride, count }));
    }
    digits.truncate(MAX_CANDIDATES);
    digits
}

/// The banks that a round can reach.
fn reach(scheme: &Scheme, placements: &[Placement], members: &[usize]) -> BTreeSet<usize> {
    let corner = |placement: &Placement| {
        let digits = placement.motions.iter().zip(&placement.places);
        scheme.bank(digits.map(|(&motion, &place)| if motion == Motion::Fixed { place } else { 0 }))
    };
    let (mut banks, mut weight): (BTreeSet<usize>, _) =
        (members.iter().map(|&member| corner(&placements[member])).collect(), 1);
    for (digit, &motion) in scheme.0.iter().zip(&placements[members[0]].motions).rev() {
        if motion != Motion::Fixed {
            banks = banks.iter().flat_map(|bank| (0..digit.count as usize).map(move |at| bank + at * weight)).collect();
        }
        weight *= digit.count as usize;
    }
    banks
}

fn score(usage: &Usage, order: &Order, fabric: &Fabric, scheme: &Scheme) -> Score {
    let (kernel, memory, placements) = (usage.affine.kernel, usage.memory, usage.placements(scheme));
    let (width, depth) = (usage.word * 8, scheme.bank_bytes(memory.bytes) / usage.word);
    let mut demands: BTreeMap<Scope, BTreeMap<usize, [u32; 2]>> = BTreeMap::new();
    let mut luts = 0;
    for round in rounds::gather(usage, order, &placements) {
        let (inst, banks) = (&kernel[round.at], reach(scheme, &placements, &round.members));
        let demand = demands.entry(inst.scope).or_default();
        banks.iter().for_each(|&bank| demand.entry(bank).or_default()[usize::from(inst.is_store())] += 1);
        let stages = u64::from((banks.len() as u32).next_power_of_two().ilog2());
        let muxes = match round.members.len() as u64 {
            1 if inst.is_store() => banks.len() as u64 - 1,
            1 => (banks.len() as u64 - 1) * u64::from(width) / 3,
            members => stages * members.max(banks.len() as u64 / 2) * u64::from(width + bits_for(depth.into())) / 2,
        };
        let offset = usage.affine.offset(usage.accesses[round.members[0]].0);
        let divides = |(digit, &motion): (&Digit, &Motion)| {
            let is_plain = || {
                usage.affine.div_rem(&offset, digit.stride).and_then(|(row, _)| usage.affine.div_rem(&row, digit.count))
            };
            motion != Motion::Fixed && !(digit.stride * digit.count).is_power_of_two() && is_plain().is_none()
        };
        let dividers = scheme.0.iter().zip(&placements[round.members[0]].motions).filter(|&pair| divides(pair));
        luts += muxes + DIVIDER * dividers.count() as u64;
    }
    let (limit, mut cycles) = (attributes::max_replicas(memory), 0);
    // Loops outside all others take turns, so they share replicas.
    let mut replicas: BTreeMap<usize, BTreeMap<Scope, u32>> = BTreeMap::new();
    for (&scope, banks) in &demands {
        let needs = banks.values().map(|&[loads, stores]| stores.max(loads.div_ceil(limit)));
        let ii = if scope.is_some() { needs.max().unwrap_or(1) } else { u32::MAX };
        cycles += if scope.is_some() { u64::from(ii) } else { 0 };
        for (&bank, [loads, _]) in banks {
            *replicas.entry(bank).or_default().entry(kernel.enclosing(scope).last()).or_default() += loads.div_ceil(ii);
        }
    }
    let rams: u32 = replicas.values().filter_map(|nests| nests.values().max()).sum();
    (cycles, luts + u64::from(rams) * ((fabric.ram)(memory, width, depth).luts + RAM_OVERHEAD))
}
