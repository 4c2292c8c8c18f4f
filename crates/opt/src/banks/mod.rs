//! Splits on-chip arrays into banks, in any number and along any dimensions. Each bank is a memory of its own.
//!
//! `scheme` says what is known of each access's bank, `rounds` which accesses can share the banks' ports, and `choose`
//! which scheme is best. `address` and `crossbar` build the accesses.

mod address;
mod choose;
mod crossbar;
mod rounds;
mod scheme;

pub use rounds::Order;
pub use scheme::Usage;

use crate::affine::Affine;
use crate::arrange::Fabric;
use crate::{attributes, layout};
use address::Addresses;
use crossbar::Crossbar;
use rounds::Round;
use rustc_hash::FxHashMap;
use scheme::{Motion, Placement, Scheme};
use sluice_ir::*;

pub fn run(kernel: &Kernel, fabric: &Fabric) -> Option<Kernel> {
    let (affine, order, mut memories) = (Affine::new(kernel), Order::new(kernel), kernel.memories.clone());
    let (mut arrays, mut rounds) = (FxHashMap::default(), FxHashMap::<Value, Vec<Round>>::default());
    let mut any = false;
    for (id, accesses) in kernel.accesses().iter().filter(|(_, accesses)| !accesses.is_empty()) {
        let memory = &kernel.memories[id];
        if memory.is_global() || layout::delay_line(memory).is_some() {
            continue;
        }
        let usage = Usage::new(&affine, memory, accesses);
        let choose::Choice { scheme, lanes, reason } = choose::choose(&usage, &order, fabric);
        let is_asked = ["numbanks", "bank_bits", "bankwidth"].iter().any(|name| memory.attributes.get(name).is_some());
        let shape = is_asked.then(|| [scheme.banks() as u32 / lanes, lanes * usage.word]);
        layout::mark_banks(&mut memories[id], shape, &reason);
        any = true;
        if scheme.banks() > 1 {
            let placements = usage.placements(&scheme);
            rounds::gather(&usage, &order, &placements)
                .into_iter()
                .for_each(|round| rounds.entry(round.at).or_default().push(round));
            let parts = split(&memories[id], &scheme, usage.word);
            let add = |(mut bank, number): (Memory, u32)| {
                layout::mark_lane(&mut bank, if is_asked { number / lanes } else { 0 });
                memories.push(bank)
            };
            let banks = parts.into_iter().zip(0..).map(add).collect();
            arrays.insert(id, Array { usage, scheme, placements, banks });
        }
    }
    any.then(|| {
        kernel.rewritten(|rewriter| {
            rewriter.new.kernel_mut().memories = memories;
            rewriter.body(&mut Banks { arrays: &arrays, rounds: &rounds, counters: FxHashMap::default() }, None);
        })
    })
}

fn split(memory: &Memory, scheme: &Scheme, word: u32) -> Vec<Memory> {
    let bytes = scheme.bank_bytes(memory.bytes);
    let bank = |space| Memory { space, bytes, strides: vec![attributes::element_bytes(memory)], ..memory.clone() };
    let Some(table) = memory.space.contents() else { return vec![bank(memory.space.clone()); scheme.banks()] };
    let mut tables = vec![vec![0; bytes as usize]; scheme.banks()];
    for (data, offset) in table.chunks_exact(word as usize).zip((0..).step_by(word as usize)) {
        let (bank, offset) = scheme.locate(memory.bytes, offset);
        tables[bank][offset as usize..][..data.len()].copy_from_slice(data);
    }
    tables.into_iter().map(|table| bank(memory.space.with_contents(|_| table))).collect()
}

struct Array<'k> {
    usage: Usage<'k>,
    scheme: Scheme,
    placements: Vec<Placement>,
    banks: Vec<MemoryId>,
}

struct Banks<'p, 'a> {
    arrays: &'p FxHashMap<MemoryId, Array<'p>>,
    rounds: &'p FxHashMap<Value, Vec<Round>>,
    counters: FxHashMap<LoopId, Expr<'a>>,
}

impl<'a> Pass<'a> for Banks<'_, 'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (arrays, ir) = (self.arrays, rewriter.new);
        match rewriter.old[value].op {
            Op::Loop(id) => {
                let new = rewriter.open_loop(id);
                let banks = |memory| arrays.get(&memory).map(|array| array.banks.clone()).unwrap_or_default();
                layout::extend_pragmas(&mut ir.kernel_mut().loops[new], banks);
                let counter = ir.carried(ir.constant(0u8, OFFSET_BITS));
                ir.set_next(counter, counter.plus(1));
                self.counters.insert(id, counter);
                rewriter.body(self, Some(id));
                rewriter.close_loop(value);
            }
            Op::Declare(memory) if arrays.contains_key(&memory) => {
                arrays[&memory].banks.iter().for_each(|&bank| _ = ir.push(Op::Declare(bank), &rewriter.args(value), 0));
            }
            Op::Load(access) | Op::Store(access) if arrays.contains_key(&access.memory) => {
                for round in self.rounds.get(&value).into_iter().flatten() {
                    self.make(rewriter, &arrays[&access.memory], round, access);
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}

impl<'a> Banks<'_, 'a> {
    /// Builds a pure value ahead of its place.
    fn bring_forward(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            match rewriter.old[next].args.iter().find(|&&arg| rewriter.try_get(arg).is_none()) {
                _ if rewriter.try_get(next).is_some() => _ = pending.pop(),
                Some(&missing) => pending.push(missing),
                None => rewriter.copy(self, next),
            }
        }
    }

    fn make(&mut self, rewriter: &mut Rewriter<'a>, array: &Array, round: &Round, access: Access) {
        let (kernel, ir, Array { usage, scheme, placements, banks }) = (rewriter.old, rewriter.new, array);
        let (values, leader): (Vec<Value>, _) =
            (round.members.iter().map(|&member| usage.accesses[member].0).collect(), &placements[round.members[0]]);
        ir.at(kernel[values[0]].pos);
        values.iter().flat_map(|&value| &kernel[value].args).for_each(|&arg| self.bring_forward(rewriter, arg));
        let slot = |member: usize| {
            let digits = scheme.0.iter().zip(&leader.motions).zip(leader.places.iter().zip(&placements[member].places));
            scheme.bank(digits.map(|((digit, motion), (first, &own))| match motion {
                Motion::Fixed => own,
                Motion::Rotates(..) => (own + digit.count - first) % digit.count,
                Motion::Flips(_) => own ^ first,
            }))
        };
        let addresses = Addresses { rewriter, counters: &self.counters };
        let request = |(&member, &value): (&usize, &Value)| {
            let mut args = rewriter.args(value);
            args[1] = addresses.of(usage, scheme, member).1;
            args
        };
        let operands: Vec<_> = round.members.iter().zip(&values).map(request).collect();
        let issue = |bank: usize, args: &[Expr<'a>]| {
            let access = Access { memory: banks[bank], align: usage.word, ..access };
            match args.get(2) {
                Some(&data) => {
                    ir.store(access, args[0], args[1], data);
                    data
                }
                None => ir.load(access, args[0], args[1], usage.word * 8),
            }
        };
        if leader.motions.iter().all(|&motion| motion == Motion::Fixed) {
            let word = issue(slot(round.members[0]), &operands[0]);
            return rewriter.set(values[0], word);
        }
        let crossbar = Crossbar::new(scheme, &leader.motions, &addresses.of(usage, scheme, round.members[0]).0);
        let mut requests = vec![None; banks.len()];
        round.members.iter().zip(operands).for_each(|(&member, args)| requests[slot(member)] = Some(args));
        let requests = crossbar.send(requests);
        let words = requests.iter().enumerate().map(|(bank, args)| Some(issue(bank, args.as_ref()?))).collect();
        if !kernel[values[0]].is_store() {
            let words = crossbar.answer(words);
            for (&member, &value) in round.members.iter().zip(&values) {
                rewriter.set(value, words[slot(member)].expect("each load reaches a bank"));
            }
        }
    }
}
