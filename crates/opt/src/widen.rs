//! Puts two banks of an array side by side in one wider RAM, where they are always accessed together at the same row,
//! as the parts of a vector or of a struct's member are.

use crate::arrange::Fabric;
use crate::banks::Order;
use crate::{attributes, layout};
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// Words of up to this many bytes are joined even across elements. They fill a block RAM's width.
const NATURAL_BYTES: u32 = 4;

pub fn run(kernel: &Kernel, fabric: &Fabric) -> Option<Kernel> {
    let (order, accesses, mut memories) = (Order::new(kernel), kernel.accesses(), kernel.memories.clone());
    let (mut unpaired, mut pass) = (FxHashMap::default(), Widen::default());
    for (id, values) in accesses.iter().filter(|(_, values)| !values.is_empty()) {
        let (memory, word) = (&kernel.memories[id], kernel.access_bytes(values[0]));
        let Some(lane) = layout::lane(memory).filter(|_| gains(memory, word, fabric)) else { continue };
        let site = |&value: &Value| {
            (order.stretch[value], kernel[value].is_store(), kernel[value].args[0], kernel[value].args[1])
        };
        let key = (memory.pos, &memory.name, lane, word, values.iter().map(site).collect::<Vec<_>>());
        let Some(partner) = unpaired.remove(&key) else {
            unpaired.insert(key, id);
            continue;
        };
        // Loads are made at the earlier of each two, and stores at the later. That must keep their order.
        let pairs: Vec<[Value; 2]> = accesses[partner].iter().zip(values).map(|(&low, &high)| [low, high]).collect();
        let place = |&[low, high]: &[Value; 2]| if kernel[low].is_store() { low.max(high) } else { low.min(high) };
        if pairs.iter().map(place).is_sorted() {
            let wide = memories.push(side_by_side(&kernel.memories[partner], memory, word));
            pass.wider.extend([(partner, wide), (id, wide)]);
            pass.pairs.extend(pairs.iter().map(|pair| (place(pair), *pair)));
        }
    }
    (!pass.wider.is_empty()).then(|| {
        kernel.rewritten(|rewriter| {
            rewriter.new.kernel_mut().memories = memories;
            rewriter.body(&mut pass, None);
        })
    })
}

fn gains(memory: &Memory, word: u32, fabric: &Fabric) -> bool {
    let cost = |bytes: u32| (fabric.ram)(memory, bytes * 8, memory.bytes / word).luts;
    let is_asked = memory.attributes.get("bankwidth").is_some();
    is_asked || 2 * word <= attributes::element_bytes(memory).max(NATURAL_BYTES) && cost(2 * word) < 2 * cost(word)
}

fn side_by_side(low: &Memory, high: &Memory, word: u32) -> Memory {
    let space = low.space.with_contents(|low| {
        let rows = low.chunks(word as usize).zip(high.space.contents().unwrap_or_default().chunks(word as usize));
        rows.flat_map(|(low, high)| [low, high].concat()).collect()
    });
    Memory { space, bytes: 2 * low.bytes, ..low.clone() }
}

#[derive(Default)]
struct Widen {
    wider: FxHashMap<MemoryId, MemoryId>,
    /// The accesses to the low and the high half, by the one in whose place they are made.
    pairs: FxHashMap<Value, [Value; 2]>,
}

impl<'a> Pass<'a> for Widen {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        match kernel[value].op {
            Op::Loop(id) => {
                let new = rewriter.open_loop(id);
                layout::extend_pragmas(&mut ir.kernel_mut().loops[new], |memory| {
                    Vec::from_iter(self.wider.get(&memory).copied())
                });
                rewriter.body(self, Some(id));
                rewriter.close_loop(value);
            }
            Op::Declare(memory) if self.wider.contains_key(&memory) => {
                ir.push(Op::Declare(self.wider[&memory]), &rewriter.args(value), 0);
            }
            Op::Load(access) | Op::Store(access) if self.wider.contains_key(&access.memory) => {
                let Some(&pair) = self.pairs.get(&value) else { return };
                let (args, word) = (rewriter.args(value), kernel.access_bytes(value));
                let (access, offset) =
                    (Access { memory: self.wider[&access.memory], align: 2 * word, ..access }, args[1].shift_up(1));
                if kernel[value].is_store() {
                    ir.store(
                        access,
                        args[0],
                        offset,
                        Expr::concat(&pair.map(|half| rewriter.get(kernel[half].args[2]))),
                    );
                } else {
                    let halves = ir.load(access, args[0], offset, 16 * word).split([8 * word; 2]);
                    pair.into_iter().zip(halves).for_each(|(load, half)| rewriter.set(load, half));
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}
