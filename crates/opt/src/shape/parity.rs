//! Flattens a recurrence of shifts and exclusive ors, as in a CRC or an LFSR. Each bit of its next value is the parity
//! of some bits, so it takes a shallow tree however many steps an iteration has.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator::*, *};

/// A shorter chain is not worth the analysis.
const LEAST_CHAIN: u32 = 5;
/// Wider values are not looked through.
const MAX_WIDTH: u32 = 128;
/// The most bits that one recurrence may depend on.
const MAX_TERMS: usize = 4096;

/// Bit 0 of a sum is a constant 1, and bit `n + 1` is term `n`.
type Sum = BigUint;

#[derive(Clone)]
struct Linear {
    bits: Vec<Sum>,
    /// The most gates in a row from a carried value, if it depends on one.
    depth: Option<u32>,
}

struct Analysis<'k> {
    kernel: &'k Kernel,
    scope: Scope,
    /// Each is a bit of a value that is not linear in others.
    terms: Vec<(Value, u32)>,
    known: FxHashMap<Value, Linear>,
}

fn is_constant(sum: &Sum) -> bool {
    sum.bits() <= 1
}

/// `None` if both vary.
fn product(a: &Sum, b: &Sum) -> Option<Sum> {
    let (constant, other) = if is_constant(a) { (a, b) } else { (b, a) };
    is_constant(constant).then(|| if constant.bit(0) { other.clone() } else { Sum::ZERO })
}

impl Analysis<'_> {
    /// `None` if it has too many terms.
    fn of(&mut self, value: Value) -> Option<Linear> {
        if let Some(known) = self.known.get(&value) {
            return Some(known.clone());
        }
        let inst = &self.kernel[value];
        if self.terms.len() > MAX_TERMS {
            return None;
        }
        let linear = self.look_through(inst).or_else(|| {
            let first = self.terms.len();
            self.terms.extend((0..inst.width).map(|bit| (value, bit)));
            let bits = (first..self.terms.len()).map(|term| Sum::from(1u8) << (term + 1)).collect();
            let depth = (inst.op == Op::Carried && inst.scope == self.scope).then_some(0);
            (self.terms.len() <= MAX_TERMS).then_some(Linear { bits, depth })
        })?;
        self.known.insert(value, linear.clone());
        Some(linear)
    }

    fn look_through(&mut self, inst: &Inst) -> Option<Linear> {
        let (kernel, width, one) = (self.kernel, inst.width as usize, Sum::from(1u8));
        let operator = match inst.op {
            Op::Const(ref bits) => {
                return Some(Linear { bits: (0..width as u64).map(|bit| bits.bit(bit).into()).collect(), depth: None });
            }
            Op::Pure(operator @ (Xor | Not | And | Or | Select | Eq | Slice(_) | Concat | ZExt | SExt)) => operator,
            Op::Pure(operator @ (Shl | LShr | AShr)) if kernel.constant(inst.args[1]).is_some() => operator,
            _ => return None,
        };
        if inst.scope != self.scope || inst.args.iter().any(|&arg| kernel[arg].width > MAX_WIDTH) {
            return None;
        }
        let args: Vec<Linear> = inst.args.iter().map(|&arg| self.of(arg)).collect::<Option<_>>()?;
        let (a, b) = (&args[0].bits, &args[args.len() - 1].bits);
        let count = || kernel.constant_u64(inst.args[1]).map_or(width, |count| count.min(width as u64) as usize);
        let from = |low: usize, fill: &Sum| (low..low + width).map(|at| a.get(at).unwrap_or(fill).clone()).collect();
        let bits: Vec<Sum> = match operator {
            Xor => a.iter().zip(b).map(|(a, b)| a ^ b).collect(),
            Not => a.iter().map(|a| a ^ &one).collect(),
            And => a.iter().zip(b).map(|(a, b)| product(a, b)).collect::<Option<_>>()?,
            Or => a.iter().zip(b).map(|(a, b)| Some(product(a, b)? ^ a ^ b)).collect::<Option<_>>()?,
            Select => {
                let choose = |(set, clear): (&Sum, &Sum)| Some(product(&a[0], &(set ^ clear))? ^ clear);
                args[1].bits.iter().zip(b).map(choose).collect::<Option<_>>()?
            }
            Eq => vec![a.iter().zip(b).try_fold(one.clone(), |all, (a, b)| product(&all, &(a ^ b ^ &one)))?],
            Slice(low) => from(low as usize, &Sum::ZERO),
            ZExt => from(0, &Sum::ZERO),
            SExt => from(0, a.last()?),
            LShr => from(count(), &Sum::ZERO),
            AShr => from(count(), a.last()?),
            Shl => std::iter::repeat_n(Sum::ZERO, count()).chain(a.iter().cloned()).take(width).collect(),
            _ => args.iter().flat_map(|arg| arg.bits.clone()).collect(),
        };
        let is_gate = operator == Select || operator == Xor && kernel.constant(inst.args[1]).is_none();
        let depth = args.iter().filter_map(|arg| arg.depth).max().map(|depth| depth + u32::from(is_gate));
        Some(Linear { bits, depth })
    }
}

/// One bit of a flattened value.
struct Parity {
    is_inverted: bool,
    /// The bits that are known early, then those of the loop's carried values.
    terms: [Vec<(Value, u32)>; 2],
}

/// The bits of a carried value's `next`, if they take less than half as many gates in a row as the source does.
fn flattened(kernel: &Kernel, next: Value) -> Option<Vec<Parity>> {
    let scope = kernel[next].scope;
    let mut analysis = Analysis { kernel, scope, terms: Vec::new(), known: FxHashMap::default() };
    let linear = analysis.of(next)?;
    let parity = |sum: &Sum| {
        let terms = analysis.terms.iter().zip(1..).filter(|&(_, bit)| sum.bit(bit)).map(|(&term, _)| term);
        let (late, early) = terms.partition(|&(value, _)| analysis.known[&value].depth.is_some());
        Parity { is_inverted: sum.bit(0), terms: [early, late] }
    };
    let bits: Vec<Parity> = linear.bits.iter().map(parity).collect();
    let flat_depth = bits.iter().map(|bit| bits_for(bit.terms[1].len() as u64)).max()? + 1;
    (linear.depth? > 2 * flat_depth).then_some(bits)
}

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let (mut plans, mut xors_in_a_row) = (FxHashMap::default(), SecondaryMap::<Value, u32>::new());
    for (value, inst) in kernel.insts.iter().filter(|(_, inst)| matches!(inst.op, Op::Pure(_))) {
        let before = inst.args.iter().map(|&arg| xors_in_a_row[arg]).max().unwrap_or(0);
        xors_in_a_row[value] = before + u32::from(inst.op == Op::Pure(Xor));
    }
    for inst in kernel.insts.values().filter(|inst| inst.op == Op::Carried && inst.width <= MAX_WIDTH) {
        // A conditional update is flattened in its arms.
        let mut pending = vec![inst.args[1]];
        for _ in 0..8 {
            let Some(next) = pending.pop() else { break };
            if kernel[next].scope == inst.scope && xors_in_a_row[next] >= LEAST_CHAIN {
                match flattened(kernel, next) {
                    Some(bits) => _ = plans.insert(next, bits),
                    None => pending.extend(kernel.operands::<3>(next, Select).iter().flat_map(|args| &args[1..])),
                }
            }
        }
    }
    (!plans.is_empty()).then(|| kernel.rewritten(|rewriter| rewriter.body(&mut Flatten(plans), None)).simplified())
}

struct Flatten(FxHashMap<Value, Vec<Parity>>);

impl<'a> Pass<'a> for Flatten {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let Some(bits) = self.0.get(&value) else { return rewriter.copy(self, value) };
        let build = |parity: &Parity| {
            parity.terms.iter().fold(rewriter.new.flag(parity.is_inverted), |earlier, terms| {
                let terms = terms.iter().map(|&(value, bit)| rewriter.get(value).bit(bit));
                Expr::reduce(Xor, &terms.chain([earlier]).collect::<Vec<_>>())
            })
        };
        let flat = Expr::concat(&bits.iter().map(build).collect::<Vec<_>>());
        rewriter.set(value, flat);
    }
}
