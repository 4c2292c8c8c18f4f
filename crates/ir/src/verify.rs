//! Checks the rules that every pass keeps:
//!
//! - each instruction stands once, in the body that it names as its scope;
//! - an operand stands earlier, in the same body or one around it, except that a carried value's `next` and a loop's
//!   `again` are read at the end of the loop's body, and a result's operand is in the body of a loop that has run;
//! - a carried value's `initial` stands outside its loop;
//! - widths suit the operation, and constant tables are never written.

use crate::*;
use cranelift_entity::SecondaryMap;

/// The first broken rule, blaming one instruction. It is a fault of the compiler, not of the user.
pub fn verify(kernel: &Kernel) -> Result<(), String> {
    Verifier { kernel, seen: SecondaryMap::new(), closed: SecondaryMap::new() }
        .body(None)
        .map_err(|(value, rule)| format!("{value} in `{}`: {rule}", kernel.signature.name))
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    seen: SecondaryMap<Value, bool>,
    closed: SecondaryMap<LoopId, bool>,
}

type Verdict = Result<(), (Value, &'static str)>;

impl Verifier<'_> {
    fn reaches(&self, value: Value, scope: Scope) -> bool {
        self.seen[value]
            && self.kernel[value].scope.is_none_or(|home| self.kernel.enclosing(scope).any(|id| id == home))
    }

    fn body(&mut self, scope: Scope) -> Verdict {
        let kernel = self.kernel;
        for &value in kernel.body_of(scope) {
            let inst = &kernel[value];
            let require = |holds: bool, rule| if holds { Ok(()) } else { Err((value, rule)) };
            require(inst.scope == scope && !self.seen[value], "it is misplaced or repeated")?;
            require(self.widths_suit(inst), "its widths do not suit its operation")?;
            let reached = match inst.op {
                Op::Carried => scope.is_some_and(|id| self.reaches(inst.args[0], kernel.loops[id].parent)),
                Op::Result(id) => {
                    self.closed[id] && kernel.loops[id].parent == scope && kernel[inst.args[0]].scope == Some(id)
                }
                Op::Loop(id) => {
                    require(kernel.loops[id].parent == scope && !self.closed[id], "its loop is misplaced or repeated")?;
                    self.body(Some(id))?;
                    self.closed[id] = true;
                    inst.args
                        .iter()
                        .enumerate()
                        .all(|(at, &arg)| self.reaches(arg, if at == 1 { Some(id) } else { scope }))
                }
                _ => inst.args.iter().all(|&arg| self.reaches(arg, scope)),
            };
            require(reached, "an operand does not reach it")?;
            self.seen[value] = true;
        }
        let is_stranded =
            |&&value: &&Value| kernel[value].op == Op::Carried && !self.reaches(kernel[value].args[1], scope);
        kernel
            .body_of(scope)
            .iter()
            .find(is_stranded)
            .map_or(Ok(()), |&value| Err((value, "its next value does not reach it")))
    }

    fn widths_suit(&self, inst: &Inst) -> bool {
        let widths: Vec<u32> = inst.args.iter().map(|&arg| self.kernel[arg].width).collect();
        let whole_bytes = |width: u32| width > 0 && width.is_multiple_of(8);
        match (&inst.op, &widths[..]) {
            (Op::Const(bits), []) => inst.width > 0 && bits.bits() <= inst.width.into(),
            (Op::Input(_) | Op::WorkId(..) | Op::ComputeId(_), []) => inst.width > 0,
            (Op::Pure(operator), _) => operator.accepts(&widths, inst.width),
            (Op::Load(_), [1, OFFSET_BITS]) => whole_bytes(inst.width),
            (Op::Store(access), &[1, OFFSET_BITS, data]) => {
                whole_bytes(data) && !matches!(self.kernel.memories[access.memory].space, Space::Constant(_))
            }
            (Op::Receive(_), [1, 32]) => inst.width > 0,
            (Op::Send(call), [1, 32, _]) => inst.width == u32::from(!call.blocks),
            (Op::Carried, &[initial, next]) => initial == inst.width && next == inst.width,
            (Op::Result(_), &[inner]) => inner == inst.width,
            (Op::Declare(_) | Op::Barrier | Op::Fence { .. }, [1]) | (Op::Loop(_), [1, 1] | [1, 1, _]) => true,
            _ => false,
        }
    }
}
