//! The IR's text form.

use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Kernel {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "kernel {} {{", self.signature.name)?;
        for param in &self.signature.params {
            match param.kind {
                ParamKind::Value { bytes } => writeln!(out, "  param {} value {bytes}", param.name)?,
                ParamKind::Local { bytes } => writeln!(out, "  param {} local {bytes}", param.name)?,
                ParamKind::Global => writeln!(out, "  param {} global", param.name)?,
                ParamKind::Constant => writeln!(out, "  param {} constant", param.name)?,
            }
        }
        for (id, memory) in &self.memories {
            write!(out, "  {id} {} ", memory.name)?;
            match &memory.space {
                Space::Global { param, restrict } => {
                    writeln!(out, "{} {param}", if *restrict { "restrict" } else { "global" })?
                }
                Space::Local => writeln!(out, "local {}", memory.bytes)?,
                Space::Private => writeln!(out, "private {}", memory.bytes)?,
                Space::Constant(table) | Space::Lasting(table) => {
                    let kind = if memory.is_lasting() { "lasting" } else { "constant" };
                    writeln!(out, "{kind} {} {:#x}", memory.bytes, BigUint::from_bytes_le(table))?
                }
            }
        }
        self.print_body(out, None, 2)?;
        writeln!(out, "}}")
    }
}

impl Kernel {
    fn print_body(&self, out: &mut Formatter, scope: Scope, indent: usize) -> fmt::Result {
        for &value in self.body_of(scope) {
            let inst = &self[value];
            write!(out, "{:indent$}", "")?;
            if inst.width > 0 {
                write!(out, "{value}:{} = ", inst.width)?;
            }
            let lower = |debug: String| debug.to_lowercase().replace('(', " ").replace(')', "");
            match &inst.op {
                Op::Const(bits) => write!(out, "const {bits:#x}")?,
                Op::Input(input) => write!(out, "input {}", lower(format!("{input:?}")))?,
                Op::Pure(operator) => write!(out, "{}", operator.name())?,
                Op::WorkId(kind, axis) => write!(out, "id {} {axis}", lower(format!("{kind:?}")))?,
                Op::Load(access) | Op::Store(access) => {
                    let verb = if inst.is_store() { "store" } else { "load" };
                    let order = if access.ordered { " ordered" } else { "" };
                    write!(out, "{verb} {} align {}{order}", access.memory, access.align)?;
                }
                Op::Declare(memory) => write!(out, "declare {memory}")?,
                Op::Barrier => write!(out, "barrier")?,
                Op::Fence { hands_over } => write!(out, "{}", if *hands_over { "handover" } else { "fence" })?,
                Op::ComputeId(axis) => write!(out, "computeid {axis}")?,
                Op::Receive(call) => {
                    write!(out, "{} {}", if call.blocks { "receive" } else { "tryreceive" }, call.channel)?
                }
                Op::Send(call) => write!(out, "{} {}", if call.blocks { "send" } else { "trysend" }, call.channel)?,
                Op::Carried => write!(out, "carried")?,
                Op::Result(id) => write!(out, "result {id}")?,
                Op::Loop(id) => {
                    writeln!(out, "{id} {} {{", lower(format!("{:?}", self.loops[*id].kind)))?;
                    self.print_body(out, Some(*id), indent + 2)?;
                    write!(out, "{:indent$}}}", "")?;
                }
            }
            inst.args.iter().try_for_each(|arg| write!(out, " {arg}"))?;
            writeln!(
                out,
                " @{}{}",
                inst.pos.line,
                inst.name.as_ref().map_or(String::new(), |name| format!(" ; {name}"))
            )?;
        }
        Ok(())
    }
}
