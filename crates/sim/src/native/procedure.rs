//! What the simulator compiles: stores whose enables, rows and values are all computed from memory as it was before.

use super::idioms;
use crate::Pins;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{Args, BigUint, Expr, Graph, Operator, Value};
use std::cell::RefCell;

const MOST_JOINED: usize = 64;

/// The buffers that a procedure is given, in the order of its parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Buffer {
    State,
    Pins,
    Watched,
}

/// A register, or the rows of a RAM. No two places overlap, and the bits above `width` are zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub buffer: Buffer,
    pub offset: u64,
    pub width: u32,
    /// A power of two.
    pub rows: u64,
}

/// The bytes that hold a value: a machine integer, or whole words.
pub fn bytes_for(width: u32) -> u64 {
    u64::from(if width <= 64 { width.div_ceil(8).next_power_of_two() } else { width.div_ceil(64) * 8 })
}

impl Place {
    /// Of a row. A register takes at least four, as processors read those faster after a write than they do bytes.
    pub fn bytes(self) -> u64 {
        bytes_for(self.width).max(if self.rows == 1 { 4 } else { 1 })
    }

    pub fn offset_of(self, row: u64) -> u64 {
        self.offset + row * self.bytes()
    }

    /// Whether it is one of the pins that every check writes.
    pub fn is_fault(self) -> bool {
        self.buffer == Buffer::Pins && (Pins::FAULT..Pins::FAULT + 2).contains(&(self.offset as usize / 8))
    }

    pub fn word(buffer: Buffer, word: usize, width: u32) -> Self {
        Self { buffer, offset: word as u64 * 8, width, rows: 1 }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Op {
    Const(BigUint),
    /// The number of the cycle.
    Cycle,
    /// `()` or `(row)`.
    Load(Place),
    /// `(index)`, with an entry for each index.
    Table(Vec<u64>),
    /// `(mask, if_set, if_clear)`: each bit of the mask chooses a byte. It fills whole words.
    Blend,
    Pure(Operator),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub args: Args,
    pub width: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Store {
    pub place: Place,
    pub enable: Value,
    pub row: Option<Value>,
    pub value: Value,
    /// How often it is thought to be enabled.
    pub percent: u8,
}

impl Store {
    pub fn data(&self) -> impl Iterator<Item = Value> {
        self.row.into_iter().chain([self.value])
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Procedure {
    /// Each comes after its operands.
    pub nodes: PrimaryMap<Value, Node>,
    /// Unless all are set, it does nothing and says so.
    pub conditions: Vec<Value>,
    pub stores: Vec<Store>,
    /// The registers that have a reset value. They hold control, not data.
    pub control: Vec<Place>,
}

impl Procedure {
    pub fn size(&self) -> u64 {
        (self.nodes.len() + self.stores.len()) as u64
    }

    /// Groups of stores with one enable, each of at most the size that `most` gives for it.
    pub fn stores_by_enable(&self, most: impl Fn(Value) -> usize) -> Vec<Vec<&Store>> {
        let (mut groups, mut open) = (Vec::<Vec<_>>::new(), FxHashMap::default());
        for store in &self.stores {
            let at = open.entry(store.enable).or_insert(groups.len());
            if groups.get(*at).is_none_or(|group| group.len() == most(store.enable)) {
                *at = groups.len();
                groups.push(Vec::new());
            }
            groups[*at].push(store);
        }
        groups
    }
}

/// A procedure under construction, which shares and simplifies its nodes.
#[derive(Default)]
pub struct Draft {
    procedure: RefCell<Procedure>,
    shared: RefCell<FxHashMap<Node, Value>>,
}

impl Draft {
    fn add(&self, op: Op, args: Args, width: u32) -> Value {
        let push = |node: &Node| self.procedure.borrow_mut().nodes.push(node.clone());
        *self.shared.borrow_mut().entry(Node { op, args, width }).or_insert_with_key(push)
    }

    pub fn cycle(&self) -> Expr<'_> {
        self.expr(self.add(Op::Cycle, Args::new(), 64))
    }

    /// Only the row's low bits count, so no access leaves its place.
    fn row(place: Place, row: Option<Expr>) -> Option<Value> {
        row.filter(|_| place.rows > 1).map(|row| row.resize(place.rows.ilog2().min(row.width())).value)
    }

    pub fn load(&self, place: Place, row: Option<Expr>) -> Expr<'_> {
        self.expr(self.add(Op::Load(place), Self::row(place, row).into_iter().collect(), place.width))
    }

    pub fn look_up(&self, entries: Vec<u64>, index: Expr, width: u32) -> Expr<'_> {
        match index.as_u64() {
            Some(index) => self.constant(entries[index as usize], width),
            None => self.expr(self.add(Op::Table(entries), [index.value].into_iter().collect(), width)),
        }
    }

    pub fn blend<'d>(&'d self, mask: Expr<'d>, if_set: Expr<'d>, if_clear: Expr<'d>) -> Expr<'d> {
        self.expr(self.add(Op::Blend, [mask.value, if_set.value, if_clear.value].into_iter().collect(), if_set.width()))
    }

    pub fn note_control(&self, place: Place) {
        self.procedure.borrow_mut().control.push(place);
    }

    pub fn store<'d>(&'d self, place: Place, enable: Expr<'d>, row: Option<Expr>, value: Expr<'d>) {
        let is_old = |old: Expr| row.is_none() && self.procedure.borrow().nodes[old.value].op == Op::Load(place);
        let counted = idioms::counter(enable, value, is_old);
        let (enable, value) = counted.map_or((enable, value), |next| (self.flag(true), next));
        self.push(Store { place, enable: enable.value, row: Self::row(place, row), value: value.value, percent: 50 });
    }

    pub fn store_rarely(&self, place: Place, enable: Expr, value: Expr) {
        self.push(Store { place, enable: enable.value, row: None, value: value.value, percent: 0 });
    }

    pub fn push(&self, store: Store) {
        if self.expr(store.enable).as_u64() != Some(0) {
            self.procedure.borrow_mut().stores.push(store);
        }
    }

    pub fn require(&self, condition: Expr) {
        if condition.as_u64() != Some(1) {
            self.procedure.borrow_mut().conditions.push(condition.value);
        }
    }

    /// Adds another procedure's nodes, and gives what each has become. `known` may give the value that a place holds.
    pub fn include(&self, other: &Procedure, known: impl Fn(&Place) -> Option<u64>) -> PrimaryMap<Value, Expr<'_>> {
        let mut new: PrimaryMap<Value, Expr> = PrimaryMap::new();
        for node in other.nodes.values() {
            let args: Vec<Expr> = node.args.iter().map(|&arg| new[arg]).collect();
            new.push(match &node.op {
                Op::Const(bits) => self.constant(bits.clone(), node.width),
                Op::Cycle => self.cycle(),
                Op::Load(place) => known(place)
                    .map_or_else(|| self.load(*place, args.first().copied()), |value| self.constant(value, node.width)),
                Op::Table(entries) => self.look_up(entries.clone(), args[0], node.width),
                Op::Blend => self.blend(args[0], args[1], args[2]),
                Op::Pure(operator) => Expr::apply(*operator, &args, node.width),
            });
        }
        new
    }

    /// Conditions are joined in growing batches: the first may well fail, but branches are slow to compile.
    pub fn finish(self) -> Procedure {
        let conditions = std::mem::take(&mut self.procedure.borrow_mut().conditions);
        let (mut rest, mut size) = (&conditions[..], 1);
        while let Some(batch) = rest.chunks(size).next() {
            self.require(Expr::reduce(Operator::And, &batch.iter().map(|&it| self.expr(it)).collect::<Vec<_>>()));
            (rest, size) = (&rest[batch.len()..], MOST_JOINED.min(size * 2));
        }
        self.procedure.into_inner()
    }
}

impl Graph for Draft {
    fn width(&self, value: Value) -> u32 {
        self.procedure.borrow().nodes[value].width
    }

    fn as_constant(&self, value: Value) -> Option<BigUint> {
        if let Op::Const(bits) = &self.procedure.borrow().nodes[value].op { Some(bits.clone()) } else { None }
    }

    fn as_operation(&self, value: Value) -> Option<(Operator, Args)> {
        let node = &self.procedure.borrow().nodes[value];
        if let Op::Pure(operator) = node.op { Some((operator, node.args.clone())) } else { None }
    }

    fn add_constant(&self, bits: BigUint, width: u32) -> Value {
        self.add(Op::Const(bits), Args::new(), width)
    }

    fn add_operation(&self, operator: Operator, args: Args, width: u32) -> Value {
        let operands: Vec<_> = args.iter().map(|&arg| self.expr(arg)).collect();
        idioms::rewrite(self, operator, &operands, width)
            .map_or_else(|| self.add(Op::Pure(operator), args, width), |it| it.value)
    }
}
