//! What a work-item can ask about itself, and how it waits for others.

use super::called;
use crate::dialect::{COLLECTIVE_PREFIX, RECEIVE, SEND};
use crate::llvm::Val;
use crate::translator::{Result, Translator};
use sluice_ir::*;

const ID_QUERIES: &[&str] = &["get_global_id", "get_local_id", "get_group_id"];
const CLK_GLOBAL_MEM_FENCE: u64 = 2;
const CLK_CHANNEL_MEM_FENCE: u64 = 4;

/// Whether a kernel runs once for each of several work-items, which the vendor tells from what it calls.
pub fn is_ndrange(function: Val, signature: &Signature) -> bool {
    let involves_others =
        |name: &str| ["barrier", "atom", "async_", COLLECTIVE_PREFIX].iter().any(|it| name.starts_with(it));
    let is_group = signature.required_group_size.is_some_and(|sizes| sizes != [1; 3]);
    let may_be_many = signature.attributes.get("task").is_none() && signature.attributes.get("autorun").is_none();
    signature.attributes.number("max_global_work_dim") != Some(0)
        && (is_group
            || called(function).any(|name| ID_QUERIES.contains(&&name[..]) || may_be_many && involves_others(&name)))
}

impl<'a> Translator<'a> {
    pub fn work_id(&self, kind: WorkId, axis: u8) -> Expr<'a> {
        let is_ndrange = self.ir.kernel().signature.is_ndrange;
        if is_ndrange { self.ir.push(Op::WorkId(kind, axis), &[], 32) } else { self.ir.constant(0u8, 32) }
    }

    pub fn barrier(&self) {
        self.ir.push(Op::Barrier, &[self.predicate], 0);
    }

    /// A work-item's own accesses stay in order anyway, so only a kernel with channels needs a fence.
    pub fn fence(&mut self, call: Val<'a>) -> Result<()> {
        let flags = self.scalar(call.operand(0))?.as_u64().unwrap_or(u64::MAX);
        let orders_channels = flags & (CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE) != 0;
        if orders_channels && self.function.all_instructions().any(|call| call.calls(RECEIVE) || call.calls(SEND)) {
            self.ir.push(Op::Fence { hands_over: flags & CLK_GLOBAL_MEM_FENCE != 0 }, &[self.predicate], 0);
        }
        Ok(())
    }

    /// A loop that hands memory over cannot keep words that another kernel may use. `restrict` promises that none does.
    pub fn order_handed_over_accesses(&self) {
        let kernel = &mut *self.ir.kernel_mut();
        let is_open_to_others = |access: Access| match kernel.memories[access.memory].space {
            Space::Global { param, restrict } => {
                !restrict || kernel.signature.params[param as usize].as_shared().is_some()
            }
            _ => false,
        };
        let handing_over = kernel.handing_over();
        let is_repeated = |inst: &Inst| match kernel.signature.is_ndrange {
            true => handing_over.contains(&None),
            false => kernel.enclosing(inst.scope).any(|id| handing_over.contains(&Some(id))),
        };
        let is_handed_over = |inst: &Inst| inst.access().is_some_and(is_open_to_others) && is_repeated(inst);
        kernel.order_accesses(kernel.insts.keys().filter(|&value| is_handed_over(&kernel[value])).collect());
    }

    pub fn work_item_query(&self, name: &str, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let ir = self.ir;
        let required = ir.kernel().signature.required_group_size;
        let along = |axis: u8| {
            Some(match name {
                "get_global_id" => self.work_id(WorkId::Global, axis),
                "get_local_id" => self.work_id(WorkId::Local, axis),
                "get_group_id" => self.work_id(WorkId::Group, axis),
                "get_compute_id" => ir.push(Op::ComputeId(axis), &[], 32),
                "get_global_size" => ir.input(Input::GlobalSize(axis), 32),
                "get_local_size" => {
                    required.map_or(ir.input(Input::LocalSize(axis), 32), |sizes| ir.constant(sizes[axis as usize], 32))
                }
                "get_num_groups" => ir.input(Input::GroupCount(axis), 32),
                "get_global_offset" => ir.input(Input::GlobalOffset(axis), 32),
                _ => return None,
            })
        };
        if name == "get_work_dim" {
            return Some(ir.input(Input::Dimensions, 32));
        }
        let beyond = ir.constant(name.ends_with("size") || name == "get_num_groups", 32);
        (0..3).try_fold(beyond, |rest, axis| {
            let answer = along(axis)?;
            Some(args[0].is(axis.into()).select(answer, rest))
        })
    }
}
