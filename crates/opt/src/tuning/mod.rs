//! The choices that `sluice tune` makes for a kernel. None changes what the kernel computes.

mod on_chip;
mod partial_sums;

use crate::affine::Affine;
use crate::ndrange::units;
use crate::{apply, trip_count};
use serde::{Deserialize, Serialize};
use sluice_ir::*;
use std::collections::BTreeMap;

/// The greatest value that is tried for a knob.
const MOST_TRIED: u32 = 64;
/// The greatest that a settings file may have.
const MOST_ALLOWED: u32 = 4096;
/// The group that is required of a kernel that cannot tell its group, so that it can have lanes.
const WIDEST_ROW: u32 = 16;
const MOST_UNITS_TRIED: u32 = 8;
/// The one subject of [`Kind::Units`].
const GROUPS: &str = "groups";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// For a loop's line: the factor.
    Unroll,
    /// For a size of work-group, which then is required: the work-items in an iteration.
    Simd,
    /// For a buffer, which is then copied to an array first: the elements copied in a cycle.
    OnChip,
    /// For an array: its banks.
    Banks,
    /// For an array that a loop adds to: the most arrays that share the additions.
    PartialSums,
    /// For `groups`: the pipelines that take them in turn.
    Units,
}

/// A value for each subject of each kind.
pub type Choices = BTreeMap<Kind, BTreeMap<String, u32>>;

#[derive(Clone, Debug)]
pub struct Knob {
    pub kind: Kind,
    pub subject: String,
    /// Those worth trying, in rising order.
    pub values: Vec<u32>,
}

fn powers_of_two(least: u32, most: u32) -> Vec<u32> {
    (least.ilog2()..=MOST_TRIED.ilog2()).map(|power| 1 << power).filter(|&value| value <= most).collect()
}

/// A loop's line, with a `'` for each loop around it that starts on the same line.
fn loop_name(kernel: &Kernel, id: LoopId) -> String {
    let pos = kernel.loops[id].pos;
    let around = kernel.enclosing(kernel.loops[id].parent).filter(|&outer| kernel.loops[outer].pos == pos);
    format!("{}{}", pos.line, "'".repeat(around.count()))
}

fn source_loops(kernel: &Kernel) -> impl Iterator<Item = LoopId> {
    kernel.all_loops().into_iter().filter(|&id| kernel.loops[id].kind == LoopKind::Source)
}

fn trips(kernel: &Kernel, id: LoopId) -> Option<u64> {
    Some(kernel.constant_u64(kernel.repeats(id)?)?.saturating_add(1))
}

fn counted(kernel: &Kernel) -> Kernel {
    let mut kernel = kernel.simplified();
    apply(&mut kernel, trip_count::run);
    kernel
}

fn unroll_factors(trips: Option<u64>) -> Vec<u32> {
    let Some(trips) = trips.and_then(|trips| u32::try_from(trips).ok()) else { return powers_of_two(2, MOST_TRIED) };
    let is_useful = |&factor: &u32| {
        factor.is_power_of_two() || trips.is_multiple_of(factor) && (factor == trips || !trips.is_multiple_of(8))
    };
    (2..=trips.min(MOST_TRIED)).filter(is_useful).collect()
}

fn simd_knob(kernel: &Kernel, range: &NdRange) -> Option<Knob> {
    let tells_group = |inst: &Inst| {
        use {Input::*, WorkId::*};
        matches!(
            inst.op,
            Op::Barrier
                | Op::WorkId(Local | Group, _)
                | Op::Input(LocalSize(_) | GroupCount(_) | TotalGroups | ItemsPerGroup)
        )
    };
    let is_free = range.local == [1; 3]
        && !kernel.insts.values().any(tells_group)
        && kernel.memories.values().all(|memory| memory.space != Space::Local);
    let widest = [WIDEST_ROW.min(1 << range.global[0].trailing_zeros()), 1, 1];
    let [x, y, z] = kernel.signature.required_group_size.unwrap_or(if is_free { widest } else { range.local });
    let values = powers_of_two(2, 1 << x.trailing_zeros());
    kernel.signature.is_ndrange.then(|| Knob { kind: Kind::Simd, subject: format!("{x},{y},{z}"), values })
}

fn can_replicate(kernel: &Kernel) -> bool {
    kernel.signature.is_ndrange && units::obstacle(kernel).is_none()
}

/// What can be chosen for a kernel from the front end. `optimized` is the same kernel after [`crate::optimize`], and
/// `range` is how the sample launches it.
pub fn knobs(kernel: &Kernel, optimized: &Kernel, range: &NdRange) -> Vec<Knob> {
    let (kernel, mut knobs) = (&counted(kernel), Vec::new());
    let mut add = |kind, subject: String, values: Vec<u32>| {
        if !values.is_empty() && !knobs.iter().any(|knob: &Knob| knob.kind == kind && knob.subject == subject) {
            knobs.push(Knob { kind, subject, values });
        }
    };
    let remains = |&id: &LoopId| source_loops(optimized).any(|kept| optimized.loops[kept].pos == kernel.loops[id].pos);
    for id in source_loops(kernel).filter(remains) {
        add(Kind::Unroll, loop_name(kernel, id), unroll_factors(trips(kernel, id)));
    }
    simd_knob(kernel, range).into_iter().for_each(|knob| add(knob.kind, knob.subject, knob.values));
    if can_replicate(kernel) {
        let groups = (0..3).fold(1u32, |all, axis| all.saturating_mul(range.global[axis] / range.local[axis].max(1)));
        add(Kind::Units, GROUPS.into(), powers_of_two(2, groups.min(MOST_UNITS_TRIED)));
    }
    let affine = Affine::new(kernel);
    for (id, memory) in &kernel.memories {
        if let Some(extent) = on_chip::extent(&affine, id).filter(|extent| extent.is_reused) {
            add(Kind::OnChip, memory.name.clone(), powers_of_two(1, extent.elements));
        }
    }
    for (id, accesses) in optimized.accesses().iter().filter(|(_, accesses)| !accesses.is_empty()) {
        let memory = &optimized.memories[id];
        if !memory.is_global() && kernel.memories.values().any(|own| own.name == memory.name) {
            let words = memory.bytes / optimized.access_bytes(accesses[0]);
            let is_free = memory.attributes.0.is_empty();
            add(Kind::Banks, memory.name.clone(), powers_of_two(1, if is_free { words.min(16) } else { 0 }));
            if !partial_sums::updates(optimized, id).is_empty() {
                add(Kind::PartialSums, memory.name.clone(), vec![MOST_TRIED]);
            }
        }
    }
    knobs
}

fn set(attributes: &mut Attributes, name: &str, value: u32, pos: Pos) {
    attributes.0.retain(|attribute| attribute.name != name);
    let numbers = vec![value.into()];
    attributes.0.push(Attribute { name: name.into(), numbers, texts: Vec::new(), memories: Vec::new(), pos });
}

fn named(kernel: &Kernel, name: &str, is_global: bool) -> Vec<MemoryId> {
    let is_it = |memory: &Memory| memory.name == name && memory.is_global() == is_global;
    kernel.memories.iter().filter(|(_, memory)| is_it(memory)).map(|(id, _)| id).collect()
}

/// Makes one choice, or says why it does not suit the kernel.
fn choose(kernel: &mut Kernel, kind: Kind, subject: &str, value: u32) -> Result<(), String> {
    if !(1..=MOST_ALLOWED).contains(&value) {
        return Err(format!("the value for `{subject}` must be from 1 to {MOST_ALLOWED}"));
    }
    let pos = kernel.signature.pos;
    match kind {
        Kind::Unroll => {
            let loops: Vec<_> = source_loops(kernel).filter(|&id| loop_name(kernel, id) == subject).collect();
            loops.first().ok_or(format!("no loop starts at line {subject}"))?;
            loops.into_iter().for_each(|id| set(&mut kernel.loops[id].pragmas, "unroll", value, pos));
        }
        Kind::Simd => {
            let sizes: Option<Vec<u32>> = subject.split(',').map(|size| size.parse().ok()).collect();
            let signature = &mut kernel.signature;
            let suits = |group: &[u32; 3]| {
                let items = group.iter().try_fold(1u32, |items, &size| items.checked_mul(size)).unwrap_or(0);
                (1..=signature.group_limit().unwrap_or(MAX_GROUP_SIZE)).contains(&items)
                    && signature.is_ndrange
                    && group[0].is_multiple_of(value)
                    && signature.required_group_size.is_none_or(|required| required == *group)
            };
            let group = sizes.and_then(|sizes| sizes.try_into().ok()).filter(suits);
            let group = group.ok_or(format!("it cannot run groups of {subject} in {value} lanes"))?;
            signature.required_group_size = Some(group);
            set(&mut signature.attributes, "num_simd_work_items", value, pos);
        }
        Kind::Units if subject == GROUPS && can_replicate(kernel) => {
            set(&mut kernel.signature.attributes, "num_compute_units", value, pos)
        }
        Kind::Units => return Err(format!("it cannot deal `{subject}` among compute units")),
        Kind::OnChip => {
            let buffer = named(kernel, subject, true).pop();
            let found = buffer.and_then(|id| Some((id, on_chip::extent(&Affine::new(kernel), id)?)));
            let (id, extent) = found.ok_or(format!("`{subject}` is not a read-only buffer of a known size"))?;
            apply(kernel, |kernel| Some(on_chip::run(kernel, id, &extent, value)));
        }
        Kind::Banks | Kind::PartialSums => {
            let arrays = named(kernel, subject, false);
            arrays.first().ok_or(format!("it has no array `{subject}`"))?;
            for id in arrays.into_iter().filter(|_| kind == Kind::Banks) {
                set(&mut kernel.memories[id].attributes, "numbanks", value, pos);
            }
        }
    }
    Ok(())
}

/// Makes the choices in a kernel from the front end. [`finish`] must follow [`crate::optimize`].
pub fn begin(kernel: &Kernel, choices: &Choices) -> Result<Kernel, Diagnostic> {
    let mut kernel = counted(kernel);
    for (&kind, values) in choices {
        for (subject, &value) in values {
            choose(&mut kernel, kind, subject, value).map_err(|reason| {
                let message = format!("the settings do not suit `{}`: {reason}", kernel.signature.name);
                Diagnostic::error("settings", kernel.signature.pos, message, "run `sluice tune` on this source again")
            })?;
        }
    }
    Ok(kernel)
}

/// Makes the choices that need loops to have been unrolled.
pub fn finish(kernel: &mut Kernel, choices: &Choices) {
    for (name, &most) in choices.get(&Kind::PartialSums).into_iter().flatten() {
        for id in named(kernel, name, false) {
            apply(kernel, |kernel| partial_sums::run(kernel, id, most as usize));
        }
    }
}
