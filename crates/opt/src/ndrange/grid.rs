//! The loops over work-groups and work-items, and the ids that they give.
//!
//! In hardware the three dimensions share one counted loop, with an odometer for the ids, so a dimension that the
//! kernel never asks about costs nothing.

use super::{Purpose, Ways};
use sluice_ir::*;

/// How many work-items of a row the emulator takes together when the kernel cannot tell its groups apart.
const STRIP_ITEMS: u64 = 256;

/// A box of work-items: one group or, for a kernel that never asks about groups, any part of the range.
pub struct Grid<'a> {
    ir: &'a Builder,
    purpose: Purpose,
    lanes: u32,
    pub group: [Expr<'a>; 3],
    /// The global ids of its first work-item.
    corner: [Expr<'a>; 3],
    sizes: [Expr<'a>; 3],
    items: Expr<'a>,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub global: [Expr<'a>; 3],
    pub local: [Expr<'a>; 3],
    /// Its place in the group.
    pub index: Expr<'a>,
    /// Its place among those of one iteration.
    pub lane: u32,
}

impl<'a> Grid<'a> {
    /// Builds `body` inside whatever loop it takes to cover the range with boxes.
    pub fn cover(ir: &'a Builder, purpose: Purpose, ways: Ways, knows_its_group: bool, body: impl FnOnce(&Self)) {
        let Ways { lanes, units } = ways;
        let inputs = |input: fn(u8) -> Input| [0, 1, 2].map(|axis| ir.input(input(axis), 32));
        let (always, zero) = (ir.flag(true), ir.constant(0u8, 32));
        let (corner, sizes) = (inputs(Input::GlobalOffset), inputs(Input::GlobalSize));
        let whole =
            Self { ir, purpose, lanes, group: [zero; 3], corner, sizes, items: ir.input(Input::TotalItems, 32) };
        if knows_its_group || purpose == Purpose::Checking {
            let bounded = |size: Expr<'a>| size.resize(bits_for(MAX_GROUP_SIZE.into())).resize(32);
            let required = ir.kernel().signature.required_group_size;
            let (sizes, items) = match required {
                Some(sizes) => {
                    (sizes.map(|size| zero.like(size.into())), zero.number(sizes.iter().product::<u32>(), 32))
                }
                None => (inputs(Input::LocalSize).map(bounded), bounded(ir.input(Input::ItemsPerGroup, 32))),
            };
            let groups = ir.input(Input::TotalGroups, 32);
            let unit = if units > 1 { ir.push(Op::ComputeId(0), &[], 32) } else { zero };
            let has_work = if units > 1 { unit.below(groups) } else { always };
            let repeats = (groups - unit).plus(-1).binary(Operator::UDiv, zero.like(units.into()));
            ir.counted_loop(LoopKind::Groups, has_work, repeats, |index| {
                let counts = inputs(Input::GroupCount);
                let group = if purpose == Purpose::Emulation {
                    digits(index, counts)
                } else {
                    odometer_by(ir, counts, unit, units)
                };
                let corner = [0, 1, 2].map(|axis| group[axis] * sizes[axis] + corner[axis]);
                body(&Self { group, corner, sizes, items, ..whole });
            });
        } else if purpose == Purpose::Emulation {
            let (most, one) = (zero.like(STRIP_ITEMS), zero.like(1));
            let strips = sizes[0].plus(-1).binary(Operator::UDiv, most).plus(1);
            ir.counted_loop(LoopKind::Groups, always, (strips * sizes[1] * sizes[2]).plus(-1), |index| {
                let [strip, y, z] = digits(index, [strips, sizes[1], sizes[2]]);
                let left = sizes[0] - strip * most;
                let items = left.below(most).select(left, most);
                let corner = [corner[0] + strip * most, corner[1] + y, corner[2] + z];
                body(&Self { corner, sizes: [items, one, one], items, ..whole });
            });
        } else {
            body(&whole);
        }
    }

    /// Builds a loop over the box. The result is set if `body` gives a set bit for any work-item.
    pub fn any_item(&self, mut body: impl FnMut(Item<'a>) -> Expr<'a>) -> Expr<'a> {
        let (ir, [row, height, depth]) = (self.ir, self.sizes);
        let mut visit = |local: [Expr<'a>; 3], index, lane| {
            body(Item { global: [0, 1, 2].map(|axis| self.corner[axis] + local[axis]), local, index, lane })
        };
        let (zero, is_a_row) = (row.like(0), [height, depth].iter().all(|size| size.as_u64() == Some(1)));
        if self.purpose == Purpose::Emulation && !is_a_row {
            return self.any_iteration(height * depth, |line| {
                let [_, y, z] = odometer(ir, [row.like(1), height, depth]);
                self.any_iteration(row, |x| visit([x, y, z], line * row + x, 0))
            });
        }
        let lanes = row.like(self.lanes.into());
        let per_lane = |size: Expr<'a>| if self.lanes == 1 { size } else { size.binary(Operator::UDiv, lanes) };
        self.any_iteration(per_lane(self.items), |step| {
            let [x, y, z] = if is_a_row { [step, zero, zero] } else { odometer(ir, [per_lane(row), height, depth]) };
            (0..self.lanes).fold(ir.flag(false), |any, lane| {
                any | visit([(x * lanes).plus(lane.into()), y, z], (step * lanes).plus(lane.into()), lane)
            })
        })
    }

    fn any_iteration(&self, count: Expr<'a>, body: impl FnOnce(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
        let ir = self.ir;
        let mut any = ir.flag(false);
        ir.counted_loop(LoopKind::Items, ir.flag(true), count.plus(-1), |index| {
            let earlier = ir.carried(any);
            any = earlier | body(index);
            ir.set_next(earlier, any);
        });
        ir.expr(ir.visible(any.value))
    }
}

/// An index in mixed radix, the first digit the fastest.
fn digits<'a>(index: Expr<'a>, [row, height, _]: [Expr<'a>; 3]) -> [Expr<'a>; 3] {
    let line = index.binary(Operator::UDiv, row);
    [index.binary(Operator::URem, row), line.binary(Operator::URem, height), line.binary(Operator::UDiv, height)]
}

/// Three counters in the innermost open loop, the first the fastest.
fn odometer<'a>(ir: &'a Builder, sizes: [Expr<'a>; 3]) -> [Expr<'a>; 3] {
    odometer_by(ir, sizes, ir.constant(0u8, 32), 1)
}

/// The same, making `steps` in each iteration. It starts `lead` steps on, which is fewer.
fn odometer_by<'a>(ir: &'a Builder, sizes: [Expr<'a>; 3], lead: Expr<'a>, steps: u32) -> [Expr<'a>; 3] {
    let lasts = sizes.map(|size| {
        let last = size.plus(-1);
        let width = last.as_u64().map(bits_for).or(size.operands(Operator::ZExt).map(|[narrow]| narrow.width()));
        last.resize(width.unwrap_or(32))
    });
    let step = |digits: [Expr<'a>; 3], mut moves: Expr<'a>| {
        [0, 1, 2].map(|axis| {
            let wraps = digits[axis].equals(lasts[axis]);
            let next = moves.select(digits[axis].plus(1).when(!wraps), digits[axis]);
            moves = moves & wraps;
            next
        })
    };
    let zeros = lasts.map(|last| last.like(0));
    let start = (1..steps).fold(zeros, |digits, made| step(digits, lead.like((made - 1).into()).below(lead)));
    let digits =
        [0, 1, 2].map(|axis| if lasts[axis].as_u64() == Some(0) { zeros[axis] } else { ir.carried(start[axis]) });
    let next = (0..steps).fold(digits, |digits, _| step(digits, ir.flag(true)));
    for (digit, next) in digits.into_iter().zip(next).filter(|(digit, _)| digit.as_u64().is_none()) {
        ir.set_next(digit, next);
    }
    digits.map(|digit| digit.resize(32))
}
