//! The kernels, and the share of the ledger that each has.

use super::area::rounded;
use super::place;
use crate::lower::Built;
use crate::plan::Plan;
use sluice_ir::{Pos, Signature, Sources};
use sluice_netlist::ModuleId;
use sluice_netlist::area::{Area, Ledger};
use sluice_report as report;
use std::collections::BTreeMap;

/// The first compute unit of each kernel.
pub fn distinct<'a>(plans: &'a [Plan<'a>]) -> impl Iterator<Item = &'a Plan<'a>> {
    plans.iter().filter(|plan| plan.facts.kernel.signature.compute_id.is_none_or(|id| id == [0; 3]))
}

pub fn kernels(
    plans: &[Plan],
    built: &Built,
    ledger: &Ledger,
    sources: &Sources,
) -> (Vec<report::Kernel>, Vec<report::Use>) {
    let signatures: Vec<&Signature> = distinct(plans).map(|plan| &plan.facts.kernel.signature).collect();
    let modules = &built.netlist.modules;
    // A kernel's module is just below the top, and starts with the kernel's name.
    let owner = |module: ModuleId| {
        let outermost = &modules[built.netlist.ancestors(module).filter(|&id| modules[id].parent.is_some()).last()?];
        let named =
            signatures.iter().filter(|kernel| kernel.pos == outermost.pos && outermost.name.starts_with(&kernel.name));
        named.map(|kernel| kernel.name.as_str()).max_by_key(|name| name.len())
    };
    let (mut totals, mut uses) = (BTreeMap::<&str, Area>::new(), BTreeMap::<(&str, Pos, String), Area>::new());
    for (&(module, pos), &area) in &ledger.by_place {
        let kernel = owner(module).unwrap_or_default();
        *totals.entry(kernel).or_default() += area;
        *uses
            .entry((
                kernel,
                if pos.is_known() { pos } else { Pos::default() },
                report::without_indices(&modules[module].purpose),
            ))
            .or_default() += area;
    }
    let kernel = |signature: &&Signature| report::Kernel {
        name: signature.name.clone(),
        place: place(sources, signature.pos),
        kind: match signature {
            Signature { compute_id: Some(_), .. } => "autorun",
            Signature { is_ndrange: true, .. } => "NDRange",
            _ => "task",
        }
        .into(),
        compute_units: plans.iter().filter(|plan| plan.facts.kernel.signature.name == signature.name).count() as u32,
        area: rounded(totals.get(&*signature.name).copied().unwrap_or_default()),
    };
    let row = |((kernel, pos, purpose), area): ((&str, Pos, String), Area)| report::Use {
        kernel: kernel.into(),
        place: place(sources, pos),
        purpose,
        amounts: [area.luts, area.registers, area.ram_blocks, area.lut_rams, area.dsps]
            .map(|amount| (amount * 100.0).round() / 100.0),
    };
    let uses = uses.into_iter().map(row).filter(|row| row.amounts != [0.0; 5]).collect();
    (signatures.iter().map(kernel).collect(), uses)
}
