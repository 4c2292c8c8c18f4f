//! Makes one wide word of neighbouring words that are always accessed together, as the parts of a vector are.

use crate::affine::{Affine, Polynomial};
use crate::banks::Order;
use crate::{attributes, layout};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::collections::BTreeMap;

/// A block RAM is used in full by words of this many bytes.
const NATURAL_BYTES: u32 = 4;
const MAX_BYTES: u32 = 128;

/// Accesses to one wide word, each with the byte of it that it starts at.
struct Bundle {
    bytes: u32,
    parts: Vec<(Value, u32)>,
}

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let (affine, order, mut pass) = (Affine::new(kernel), Order::new(kernel), Widen::default());
    for (id, accesses) in kernel.accesses().iter().filter(|(_, accesses)| !accesses.is_empty()) {
        let (memory, word) = (&kernel.memories[id], kernel.access_bytes(accesses[0]));
        let (asked, element) = (memory.attributes.number("bankwidth"), attributes::element_bytes(memory));
        let is_shaped = ["numbanks", "bank_bits"].iter().any(|name| memory.attributes.get(name).is_some());
        let widest =
            asked.map_or(element.max(if is_shaped { 1 } else { NATURAL_BYTES }).min(MAX_BYTES), |bytes| bytes as u32);
        if memory.is_global() || layout::delay_line(memory).is_some() {
            continue;
        }
        let sizes = (word.ilog2() + 1..=widest.ilog2()).rev().map(|power| 1 << power);
        let attempt = |bytes| bundles(&affine, &order, accesses, bytes, asked.is_some());
        for bundle in sizes.filter(|bytes| memory.bytes % bytes == 0).find_map(attempt).into_iter().flatten() {
            let leader = if kernel[bundle.parts[0].0].is_store() { bundle.parts.len() - 1 } else { 0 };
            bundle.parts.iter().for_each(|&(part, _)| _ = pass.0.insert(part, None));
            pass.0.insert(bundle.parts[leader].0, Some(bundle));
        }
    }
    (!pass.0.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut pass, None)))
}

/// Every store must be part of a whole word, and so must every load unless `loads_may_be_partial`.
fn bundles(
    affine: &Affine,
    order: &Order,
    accesses: &[Value],
    bytes: u32,
    loads_may_be_partial: bool,
) -> Option<Vec<Bundle>> {
    let (kernel, mut found) = (affine.kernel, Vec::new());
    let lanes = (bytes / kernel.access_bytes(accesses[0])) as usize;
    let runs = accesses
        .chunk_by(|&a, &b| order.stretch[a] == order.stretch[b] && kernel[a].is_store() == kernel[b].is_store());
    for run in runs {
        let is_store = kernel[run[0]].is_store();
        // Stores to different words may meet, so each word's stores must be next to each other.
        for group in run.chunks(if is_store { lanes } else { run.len() }) {
            let mut words: BTreeMap<(Value, Polynomial), Vec<(Value, u32)>> = BTreeMap::new();
            for &value in group {
                let offset = affine.offset(value);
                let start = offset.constant_term().rem_euclid(bytes as i32);
                let word = offset.plus(&Polynomial::constant(start), -1);
                if affine.alignment(&word) < bytes {
                    return None;
                }
                words.entry((kernel[value].args[0], word)).or_default().push((value, start as u32));
            }
            for parts in words.into_values() {
                let starts: std::collections::BTreeSet<u32> = parts.iter().map(|part| part.1).collect();
                if starts.len() < lanes && (is_store || !loads_may_be_partial) {
                    return None;
                }
                found.push(Bundle { bytes, parts });
            }
        }
    }
    Some(found)
}

/// The bundle that is made in the place of each access, if any is.
#[derive(Default)]
struct Widen(FxHashMap<Value, Option<Bundle>>);

impl<'a> Pass<'a> for Widen {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        let (Some(bundle), Some(access)) = (self.0.get(&value), kernel[value].access()) else {
            return rewriter.copy(self, value);
        };
        let Some(Bundle { bytes, parts }) = bundle else { return };
        let start = parts.iter().find(|part| part.0 == value).map_or(0, |part| part.1);
        let (access, args) = (Access { align: *bytes, ..access }, rewriter.args(value));
        let offset = args[1].plus(-i64::from(start));
        if kernel[value].is_store() {
            let data: BTreeMap<_, _> =
                parts.iter().map(|&(part, start)| (start, rewriter.get(kernel[part].args[2]))).collect();
            ir.store(access, args[0], offset, Expr::concat(&data.into_values().collect::<Vec<_>>()));
        } else {
            let word = ir.load(access, args[0], offset, bytes * 8);
            parts.iter().for_each(|&(part, start)| rewriter.set(part, word.slice(start * 8, kernel[part].width)));
        }
    }
}
