//! Cells, and the netlist that holds them. The comments here are the contract for the simulator and the writer.

use crate::{Implementation, Tiling, Unit};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use sluice_ir::{Args, BigUint, Operator, Pos, Value};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RamId(u32);
entity_impl!(RamId, "ram");

/// There is one clock and one synchronous reset.
#[derive(Clone, Debug)]
pub enum Kind {
    Const(BigUint),
    /// A port of the top module, under the cell's name.
    Input,
    /// `(source)`. Stands for a signal that was built later.
    Wire,
    /// Logic. A multiplication fits one multiplier; divisions, bit counts and floats occur only as units.
    Logic(Operator),
    /// `(next, enable)`. Without a reset value it starts as anything.
    Register {
        reset: Option<BigUint>,
    },
    /// `(operands...)`. A pipelined operator that never stalls.
    Unit(Arc<Unit>),
    /// `(address)`. The word there now.
    Peek(RamId),
    /// `(address, enable)`. A register that takes the word there. If it is being written, the result is anything.
    Read(RamId),
    /// `(enable, address, data)`. A RAM has at most one.
    Write(RamId),
    /// `(enable, value)`. In simulation alone, stops the run if the value is outside the range set for this site.
    Check {
        site: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub kind: Kind,
    pub args: Args,
    pub width: u32,
    pub module: ModuleId,
    pub pos: Pos,
    pub name: Option<Arc<str>>,
}

impl Cell {
    /// Whether its value comes from state or from outside, and so needs no other cell's within a cycle.
    pub fn is_source(&self) -> bool {
        match &self.kind {
            Kind::Const(_) | Kind::Input | Kind::Register { .. } | Kind::Read(_) => true,
            Kind::Unit(unit) => unit.latency > 0,
            _ => false,
        }
    }
}

/// A level of the hierarchy. Its ports follow from the signals that cross its boundary.
#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    pub parent: Option<ModuleId>,
    pub purpose: String,
    pub pos: Pos,
    /// Where storage goes that names no implementation. Modules inside inherit it.
    pub storage: Option<Implementation>,
    /// The kernel and compute id, if the module is one whole compute unit.
    pub compute_unit: Option<(String, [u32; 3])>,
    /// A register of the top module that repeats the reset some cycles later. Hardware resets the module with it, and
    /// simulation need not, so the module must be idle and unseen until then.
    pub late_reset: Option<Value>,
}

/// An address at or past `depth` reads anything and writes nothing.
#[derive(Clone, Debug)]
pub struct Ram {
    pub name: String,
    pub purpose: String,
    pub pos: Pos,
    pub module: ModuleId,
    pub width: u32,
    pub depth: u32,
    pub implementation: Implementation,
    /// Empty unless it is a ROM.
    pub contents: Vec<BigUint>,
    pub tiling: Tiling,
    /// Whether the implementation was the compiler's free choice.
    pub is_movable: bool,
    /// The registers of a delay line or queue that is made of them. It then has no ports, and is here for the ledger.
    pub chain: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Netlist {
    pub cells: PrimaryMap<Value, Cell>,
    pub modules: PrimaryMap<ModuleId, Module>,
    pub rams: PrimaryMap<RamId, Ram>,
    pub outputs: Vec<(String, Value)>,
    /// Signals that the simulator can show, for profiles and deadlock reports. Hardware builds nothing for them.
    pub observed: Vec<Value>,
}

impl Netlist {
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Value)> {
        let inputs = self.cells.iter().filter(|(_, cell)| matches!(cell.kind, Kind::Input));
        inputs.map(|(value, cell)| (cell.name.as_deref().unwrap_or_default(), value))
    }

    pub fn constant(&self, value: Value) -> Option<&BigUint> {
        if let Kind::Const(bits) = &self.cells[value].kind { Some(bits) } else { None }
    }

    /// The names from the top module down to this one.
    pub fn path(&self, module: ModuleId) -> Vec<&str> {
        let mut path: Vec<_> = self.ancestors(module).map(|id| self.modules[id].name.as_str()).collect();
        path.reverse();
        path
    }

    /// The module and those around it, innermost first.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&id| self.modules[id].parent)
    }

    /// The cells that an output depends on, or that a check does too, each after those that it needs within a cycle.
    pub fn live_cells(&self, with_checks: bool) -> Vec<Value> {
        let mut writes: SecondaryMap<RamId, Option<Value>> = SecondaryMap::new();
        let mut roots: Vec<Value> = self.outputs.iter().map(|&(_, value)| value).collect();
        roots.extend(self.observed.iter().filter(|_| with_checks));
        roots.extend(self.modules.values().filter_map(|module| module.late_reset));
        for (value, cell) in &self.cells {
            match cell.kind {
                Kind::Write(ram) => writes[ram] = Some(value),
                Kind::Check { .. } if with_checks => roots.push(value),
                _ => {}
            }
        }
        #[derive(Clone, Copy, Default, PartialEq)]
        enum Mark {
            #[default]
            New,
            Open,
            Done,
        }
        let (mut marks, mut order) = (SecondaryMap::<Value, Mark>::new(), Vec::new());
        while let Some(root) = roots.pop() {
            let mut stack = vec![root];
            while let Some(&value) = stack.last() {
                let cell = &self.cells[value];
                if marks[value] == Mark::New {
                    marks[value] = Mark::Open;
                    assert!(
                        !matches!(cell.kind, Kind::Wire) || cell.args.len() == 1,
                        "a wire in {:?} is never driven",
                        self.path(cell.module)
                    );
                    let is_looped = !cell.is_source() && cell.args.iter().any(|&arg| marks[arg] == Mark::Open);
                    assert!(!is_looped, "there is a combinational loop in {:?}", self.path(cell.module));
                    if cell.is_source() { &mut roots } else { &mut stack }.extend(&cell.args);
                    if let Kind::Peek(ram) | Kind::Read(ram) = cell.kind {
                        roots.extend(writes[ram]);
                    }
                } else {
                    stack.pop();
                    if std::mem::replace(&mut marks[value], Mark::Done) == Mark::Open {
                        order.push(value);
                    }
                }
            }
        }
        order
    }
}
