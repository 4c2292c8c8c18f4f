//! Makes each used element of an array of channels a channel. A computed index becomes one predicated call for each
//! element that it can reach.

use crate::affine::Affine;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::*;

pub fn run(program: &mut Program) -> Vec<Diagnostic> {
    let mut split = Split {
        arrays: std::mem::take(&mut program.channels),
        elements: PrimaryMap::new(),
        ids: FxHashMap::default(),
        reaches: FxHashMap::default(),
        errors: Vec::new(),
    };
    for kernel in &mut program.kernels {
        let affine = Affine::new(kernel);
        let calls = kernel.walk(None).into_iter().filter(|&value| kernel[value].channel_call().is_some());
        split.reaches = calls.map(|call| (call, reach(&affine, kernel[call].args[1]))).collect();
        if !split.reaches.is_empty() {
            *kernel = kernel.rewritten(|rewriter| rewriter.body(&mut split, None)).simplified();
        }
    }
    program.channels = split.elements;
    split.errors.dedup();
    split.errors
}

/// The least and greatest values of an index, where they are known, and the step between its values.
fn reach(affine: &Affine, index: Value) -> Option<(i64, i64, usize)> {
    let polynomial = affine.of(index);
    let (low, high) = affine.range(&polynomial)?;
    let (step, offset) = (polynomial.granularity().max(1), i64::from(polynomial.constant_term()));
    let first = low.max(0) + (offset - low.max(0)).rem_euclid(step.into());
    Some((if low == high { low } else { first }, high, step as usize))
}

struct Split {
    arrays: PrimaryMap<ChannelId, Channel>,
    elements: PrimaryMap<ChannelId, Channel>,
    ids: FxHashMap<(ChannelId, i64), ChannelId>,
    /// For each call in the current kernel.
    reaches: FxHashMap<Value, Option<(i64, i64, usize)>>,
    errors: Vec<Diagnostic>,
}

impl Split {
    fn element(&mut self, id: ChannelId, index: i64) -> ChannelId {
        let array = &self.arrays[id];
        *self.ids.entry((id, index)).or_insert_with(|| {
            let (mut rest, mut subscripts) = (index, String::new());
            for &size in array.dimensions.iter().rev() {
                subscripts.insert_str(0, &format!("[{}]", rest % i64::from(size)));
                rest /= i64::from(size);
            }
            self.elements.push(Channel {
                name: format!("{}{subscripts}", array.name),
                dimensions: Vec::new(),
                ..array.clone()
            })
        })
    }
}

impl<'a> Pass<'a> for Split {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        let Some(call) = inst.channel_call() else { return rewriter.copy(self, value) };
        let (array, mut args) = (&self.arrays[call.channel], rewriter.args(value));
        let count = array.dimensions.iter().map(|&size| i64::from(size)).product::<i64>();
        let (low, high, step) = self.reaches[&value].unwrap_or((0, count - 1, 1));
        if low >= count || high < 0 {
            let message = format!("index {low} is outside the {count} channels of `{}`", array.name);
            self.errors.push(
                Diagnostic::error("channel-index", inst.pos, message, "guard the call, or declare more channels")
                    .with_note(array.pos, "it is declared here"),
            );
        }
        let (predicate, index, mut result) = (args[0], args[1], ir.constant(0u8, inst.width.max(1)));
        args[1] = index.like(0);
        for element in (low.max(0)..=high.min(count - 1)).step_by(step) {
            let (call, is_chosen) =
                (ChannelCall { channel: self.element(call.channel, element), ..call }, index.is(element as u64));
            args[0] = predicate & is_chosen;
            let made = ir.push(
                if matches!(inst.op, Op::Send(_)) { Op::Send(call) } else { Op::Receive(call) },
                &args,
                inst.width,
            );
            if inst.width > 0 {
                result = is_chosen.select(made, result);
            }
        }
        rewriter.set(value, result);
    }
}
