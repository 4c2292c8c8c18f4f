//! Gives each member of a struct variable that has memory attributes a memory of its own.
//!
//! The front end lists the variable's own attributes, and then for each such member a `member` marker, with its offset,
//! its bytes and the number of attributes that follow.

use super::{Destination, Move, Route};
use crate::affine::Affine;
use sluice_ir::*;

const MARKER: &str = "member";

pub fn are_marked(kernel: &Kernel) -> bool {
    kernel.memories.values().any(|memory| memory.attributes.get(MARKER).is_some())
}

pub fn run(kernel: &Kernel) -> Option<Kernel> {
    let (affine, accesses) = (Affine::new(kernel), kernel.accesses());
    let (mut changed, mut pass) = (Kernel { memories: kernel.memories.clone(), ..Kernel::default() }, Move::default());
    for (id, memory) in kernel.memories.iter().filter(|(_, memory)| !memory.is_global()) {
        let mut groups = memory.attributes.0.chunk_by(|_, next| next.name != MARKER).peekable();
        changed.memories[id].attributes.0 = groups.next_if(|own| own[0].name != MARKER).unwrap_or_default().to_vec();
        let whole = |memory, bytes| Destination { bytes, memory, base: 0, element: 1, spacing: 1 };
        let mut members = Vec::new();
        for group in groups {
            let (start, bytes) = (group[0].numbers[0] as u32, group[0].numbers[1] as u32);
            let space = memory.space.with_contents(|all| all[start as usize..][..bytes as usize].to_vec());
            let (name, attributes) =
                (format!("{}.{}", memory.name, group[0].texts[0]), Attributes(group[1..].to_vec()));
            let member = Memory { name, pos: memory.pos, space, bytes, strides: Vec::new(), attributes };
            members.push(whole(changed.memories.push(member), start..start + bytes));
        }
        if members.is_empty() {
            continue;
        }
        pass.declarations.insert(id, members.iter().map(|member| member.memory).chain([id]).collect());
        for &value in &accesses[id] {
            let size = kernel.access_bytes(value);
            let (low, high) = affine.range(&affine.offset(value)).unwrap_or((0, memory.bytes.into()));
            let (low, end) = (low.max(0), (high + i64::from(size)).min(memory.bytes.into()));
            let touches = |member: &&Destination| low < member.bytes.end.into() && end > member.bytes.start.into();
            let mut destinations: Vec<Destination> = members.iter().filter(touches).cloned().collect();
            let covered: i64 =
                destinations.iter().map(|to| end.min(to.bytes.end.into()) - low.max(to.bytes.start.into())).sum();
            if covered < end - low || destinations.is_empty() {
                destinations.push(whole(id, 0..memory.bytes));
            }
            let align = kernel[value].access().map_or(1, |access| access.align);
            let edges = destinations.iter().fold(size | align, |edges, to| edges | to.bytes.start | to.bytes.end);
            let unit = if destinations.len() == 1 { size } else { 1 << edges.trailing_zeros() };
            pass.routes.insert(value, Route { unit, destinations });
        }
    }
    (!pass.declarations.is_empty()).then(|| pass.run(kernel, changed))
}
