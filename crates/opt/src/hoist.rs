//! Keeps a memory word that a loop always accesses at the same offset in a register: it is loaded before the loop and,
//! if written, stored after it.

use crate::affine::Affine;
use crate::dependence::Pair;
use rustc_hash::FxHashMap;
use sluice_ir::*;

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let affine = Affine::new(kernel);
    let plans: FxHashMap<_, _> = kernel
        .all_loops()
        .into_iter()
        .map(|id| (id, plan(&affine, id)))
        .filter(|(_, words)| !words.is_empty())
        .collect();
    (!plans.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            rewriter.body(&mut Hoist { plans, word_of: FxHashMap::default(), held: FxHashMap::default() }, None)
        })
    })
}

/// The accesses of one loop's body to one word.
#[derive(Clone)]
struct Word {
    accesses: Vec<Value>,
    /// A predicate from outside the loop under which the first iteration makes one of them.
    predicate: Value,
}

fn plan(affine: &Affine, id: LoopId) -> Vec<Word> {
    let kernel = affine.kernel;
    let all: Vec<Value> = kernel.walk(Some(id)).into_iter().filter(|&value| kernel[value].access().is_some()).collect();
    let memory_of = |value: Value| kernel[value].access().map(|access| access.memory).expect("it is an access");
    if all.iter().any(|&value| kernel[value].access().is_some_and(|access| access.ordered)) {
        return Vec::new();
    }
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut numbers = FxHashMap::default();
    for &value in
        all.iter().filter(|&&value| kernel[value].scope == Some(id) && !kernel.is_inside(kernel[value].args[1], id))
    {
        let number = *numbers
            .entry((memory_of(value), kernel[value].args[1], kernel.access_bytes(value)))
            .or_insert(groups.len());
        groups.resize(groups.len().max(number + 1), Vec::new());
        groups[number].push(value);
    }
    let stores: Vec<Value> = all.iter().copied().filter(|&value| kernel[value].is_store()).collect();
    let word = |accesses: Vec<Value>| {
        let (from, memory) = (accesses[0], memory_of(accesses[0]));
        let is_written = accesses.iter().any(|&value| kernel[value].is_store());
        let is_always = |predicate: &Value| kernel.constant_u64(*predicate) == Some(1);
        let predicates = || accesses.iter().map(|&value| kernel[value].args[0]);
        let shared = || {
            predicates()
                .next()
                .filter(|&first| !kernel.is_inside(first, id) && predicates().all(|other| other == first))
        };
        let predicate = predicates().find(is_always).or_else(shared)?;
        let collides = |&to: &Value| {
            let pair = Pair { affine, from, to, same_memory: memory_of(to) == memory };
            (pair.same_memory || kernel.may_overlap(memory, memory_of(to)))
                && !accesses.contains(&to)
                && pair.can_ever_meet(id)
        };
        // Work-items that only read a word must not have it written back for them by another group.
        let is_parallel = matches!(kernel.loops[id].kind, LoopKind::Groups | LoopKind::Items);
        let is_read = accesses.iter().any(|&value| !kernel[value].is_store());
        let others = if is_written { &all } else { &stores };
        (is_read && !(is_written && is_parallel) && !others.iter().any(collides))
            .then_some(Word { accesses, predicate })
    };
    groups.into_iter().filter_map(word).collect()
}

struct Hoist<'a> {
    plans: FxHashMap<LoopId, Vec<Word>>,
    /// The first access of each access's word.
    word_of: FxHashMap<Value, Value>,
    held: FxHashMap<Value, Expr<'a>>,
}

impl<'a> Pass<'a> for Hoist<'a> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        match (&rewriter.old[value].op, self.word_of.get(&value)) {
            (Op::Load(_), Some(word)) => rewriter.set(value, self.held[word]),
            (Op::Store(_), Some(word)) => {
                let args = rewriter.args(value);
                self.held.insert(*word, args[0].select(args[2], self.held[word]));
            }
            (Op::Loop(id), _) if self.plans.contains_key(id) => self.around_loop(rewriter, *id),
            _ => rewriter.copy(self, value),
        }
    }
}

impl<'a> Hoist<'a> {
    fn around_loop(&mut self, rewriter: &mut Rewriter<'a>, id: LoopId) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        let (words, entered) = (self.plans[&id].clone(), rewriter.predicate(kernel.loop_inst(id)));
        let site = |rewriter: &Rewriter<'a>, word: &Word, value: Value| {
            ir.at(kernel[value].pos);
            (
                kernel[value].access().expect("it is an access"),
                entered & rewriter.get(word.predicate),
                rewriter.get(kernel[value].args[1]),
            )
        };
        for word in &words {
            let (access, predicate, offset) = site(rewriter, word, word.accesses[0]);
            self.held.insert(
                word.accesses[0],
                ir.load(access, predicate, offset, kernel.access_bytes(word.accesses[0]) * 8),
            );
            self.word_of.extend(word.accesses.iter().map(|&value| (value, word.accesses[0])));
        }
        rewriter.open_loop(id);
        let mut written = Vec::new();
        for word in &words {
            if let Some(&store) = word.accesses.iter().rfind(|&&value| kernel[value].is_store()) {
                let carried = ir.carried(self.held[&word.accesses[0]]);
                ir.name(carried.value, &kernel.memories[site(rewriter, word, store).0.memory].name.as_str().into());
                self.held.insert(word.accesses[0], carried);
                written.push((word, store, carried));
            }
        }
        rewriter.body(self, Some(id));
        written.iter().for_each(|&(word, _, carried)| ir.set_next(carried, self.held[&word.accesses[0]]));
        rewriter.close_loop(kernel.loop_inst(id));
        for (word, store, _) in written {
            let (access, predicate, offset) = site(rewriter, word, store);
            ir.store(access, predicate, offset, self.held[&word.accesses[0]]);
        }
    }
}
