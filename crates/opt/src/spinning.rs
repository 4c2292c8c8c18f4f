//! Finds the loops that only wait: for memory to change, or for a poll of a channel to succeed.

use rustc_hash::FxHashMap;
use sluice_ir::*;

/// Each combination of this many carried flags is tried by itself.
const MAX_FLAGS: usize = 4;
/// Enough to use up a word that was received, and to fail to get the next.
const MAX_ITERATIONS: usize = 3;

/// Whether the loop repeats itself for as long as its polls fail and its ordered loads give the same.
pub fn spins(kernel: &Kernel, id: LoopId) -> bool {
    let has = |wanted: fn(&Inst) -> bool| kernel.loops[id].body.iter().any(|&value| wanted(&kernel[value]));
    if kernel.repeats(id).is_some() {
        false
    } else if has(is_poll) {
        // A library's module may be a timer.
        !has(|inst| matches!(inst.op, Op::Pure(Operator::Rtl(_)))) && rests_while_polls_fail(kernel, id)
    } else {
        watches_memory(kernel, id)
            && !has(|inst| matches!(inst.op, Op::Carried | Op::Loop(_)) || inst.channel_call().is_some())
    }
}

/// Whether the loop loads what another kernel or work-item may change meanwhile.
pub fn watches_memory(kernel: &Kernel, id: LoopId) -> bool {
    kernel.loops[id].body.iter().any(|&value| matches!(kernel[value].op, Op::Load(access) if access.ordered))
}

fn is_poll(inst: &Inst) -> bool {
    inst.channel_call().is_some_and(|call| !call.blocks)
}

/// From any state, iterations whose polls all fail must soon change no variable and store nothing.
fn rests_while_polls_fail(kernel: &Kernel, id: LoopId) -> bool {
    let (body, scratch) = (&kernel.loops[id].body, Builder::default());
    let carried: Vec<_> = body.iter().copied().filter(|&value| kernel[value].op == Op::Carried).collect();
    // A `bool` is the lowest bit of a byte.
    let flags: Vec<_> = carried.iter().copied().filter(|&value| kernel[value].width <= 8).take(MAX_FLAGS).collect();
    (0..1u32 << flags.len()).all(|bits| {
        let mut values = Values { kernel, scratch: &scratch, known: FxHashMap::default() };
        for (&flag, at) in flags.iter().zip(0..) {
            let (any, bit) = (values.get(flag), scratch.flag(bits >> at & 1 == 1));
            values.known.insert(flag, if any.width() == 1 { bit } else { Expr::concat(&[bit, any.above(1)]) });
        }
        (0..MAX_ITERATIONS).any(|_| {
            values.compute(body);
            let mut stores = body.iter().filter(|&&value| kernel[value].is_store());
            let stores_nothing = stores.all(|&store| values.get(kernel[store].args[0]).as_u64() == Some(0));
            let next: Vec<_> = carried.iter().map(|&value| (value, values.get(kernel[value].args[1]))).collect();
            let is_unchanged = next.iter().all(|&(value, next)| values.get(value) == next);
            values.known.extend(next);
            stores_nothing && is_unchanged
        })
    })
}

/// A loop's values as simplified expressions. All that is not computed there is an unknown of its own.
struct Values<'a> {
    kernel: &'a Kernel,
    scratch: &'a Builder,
    known: FxHashMap<Value, Expr<'a>>,
}

impl<'a> Values<'a> {
    /// One iteration, in which every poll fails.
    fn compute(&mut self, body: &[Value]) {
        for &value in body {
            let inst = &self.kernel[value];
            let args = || inst.args.iter().map(|&arg| self.get(arg)).collect::<Vec<_>>();
            let result = match inst.op {
                Op::Pure(operator) => Expr::apply(operator, &args(), inst.width),
                Op::Send(_) if is_poll(inst) => self.scratch.flag(false),
                Op::Receive(_) if is_poll(inst) => self.unknown(value, inst.width - 1).resize(inst.width),
                // What these give may differ between iterations, so each is a new unknown.
                Op::Load(_) | Op::Result(_) => self.scratch.push(inst.op.clone(), &[], inst.width),
                _ => continue,
            };
            self.known.insert(value, result);
        }
    }

    fn unknown(&self, value: Value, width: u32) -> Expr<'a> {
        self.scratch.input(Input::Param(value.as_u32()), width)
    }

    fn get(&self, value: Value) -> Expr<'a> {
        let width = self.kernel[value].width;
        let constant = || Some(self.scratch.constant(self.kernel.constant(value)?.clone(), width));
        self.known.get(&value).copied().or_else(constant).unwrap_or_else(|| self.unknown(value, width))
    }
}
