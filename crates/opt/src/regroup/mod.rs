//! Moves bytes between memories where the source asks: a struct's member that has attributes gets a memory of its own,
//! and arrays with one `merge` label share one.

pub mod members;
pub mod merge;

use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::ops::Range;

/// Where some bytes of a memory go. Each `element` bytes of them are put `spacing` apart, from `base`.
#[derive(Clone)]
struct Destination {
    bytes: Range<u32>,
    memory: MemoryId,
    base: u32,
    element: u32,
    spacing: u32,
}

impl Destination {
    fn offset<'a>(&self, old: Expr<'a>, align: u32) -> Expr<'a> {
        let within = old.plus(-i64::from(self.bytes.start));
        if self.element == self.spacing {
            return within.plus(self.base.into());
        }
        let part = if align >= self.element { old.like(0) } else { within & old.like(u64::from(self.element) - 1) };
        ((within - part) * old.like((self.spacing / self.element).into()) + part).plus(self.base.into())
    }
}

/// An access is made in pieces of `unit` bytes. Each goes to the first destination that has it, or else to the last.
struct Route {
    unit: u32,
    destinations: Vec<Destination>,
}

#[derive(Default)]
struct Move {
    routes: FxHashMap<Value, Route>,
    /// The memories whose declaration is reached where that of another was.
    declarations: FxHashMap<MemoryId, Vec<MemoryId>>,
}

impl Move {
    fn run(mut self, kernel: &Kernel, changed: Kernel) -> Kernel {
        kernel.rewritten(|rewriter| {
            rewriter.new.kernel_mut().memories = changed.memories;
            rewriter.body(&mut self, None);
        })
    }
}

impl<'a> Pass<'a> for Move {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        if let Op::Declare(memory) = kernel[value].op
            && let Some(declared) = self.declarations.get(&memory)
        {
            return declared.iter().for_each(|&memory| _ = ir.push(Op::Declare(memory), &rewriter.args(value), 0));
        }
        let (Some(Route { unit, destinations }), Some(access)) = (self.routes.get(&value), kernel[value].access())
        else {
            return rewriter.copy(self, value);
        };
        let (args, align) = (rewriter.args(value), 1 << (access.align | unit).trailing_zeros());
        let mut pieces = Vec::new();
        for at in (0..kernel.access_bytes(value)).step_by(*unit as usize) {
            let (offset, mut untaken, mut loaded) = (args[1].plus(at.into()), args[0], ir.constant(0u8, unit * 8));
            for (number, to) in destinations.iter().enumerate() {
                let is_there = offset.plus(-i64::from(to.bytes.start)).below(offset.like(to.bytes.len() as u64));
                let is_there = is_there | ir.flag(number + 1 == destinations.len());
                let moved = to.offset(offset, align);
                let access = Access {
                    memory: to.memory,
                    align: 1 << (align | to.base | to.bytes.start).trailing_zeros(),
                    ..access
                };
                match args.get(2) {
                    Some(data) => ir.store(access, untaken & is_there, moved, data.slice(at * 8, unit * 8)),
                    None if number == 0 => loaded = ir.load(access, untaken & is_there, moved, unit * 8),
                    None => {
                        loaded =
                            (untaken & is_there).select(ir.load(access, untaken & is_there, moved, unit * 8), loaded)
                    }
                }
                untaken = untaken & !is_there;
            }
            pieces.push(loaded);
        }
        if !kernel[value].is_store() {
            rewriter.set(value, Expr::concat(&pieces));
        }
    }
}
