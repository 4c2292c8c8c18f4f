//! Finds the modules just below the top that hold the same circuit, such as the inner cells of a mesh.

use crate::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sluice_ir::{BigUint, Operator, Pos, Value};
use std::sync::Arc;

/// A module just below the top, with all that it holds.
pub struct Instance {
    /// The first module that is equal to it, which may be itself.
    pub original: ModuleId,
    /// Its cells and then its inputs. Those of equal modules are in matching order.
    pub signals: Vec<Value>,
}

/// One item of a circuit's description, in which every number counts from the start of that circuit.
#[derive(PartialEq, Eq, Hash)]
enum Item<'a> {
    Cell {
        width: u32,
        module: usize,
        pos: Pos,
        is_output: bool,
    },
    Module {
        parent: usize,
        pos: Pos,
    },
    Ram {
        width: u32,
        depth: u32,
        implementation: &'static str,
        contents: &'a [BigUint],
    },
    Constant(&'a BigUint, u32),
    Signal(usize, u32),
    Wire,
    Logic(Operator),
    Register(Option<&'a BigUint>),
    Unit(*const Unit),
    Peek(usize),
    Read(usize),
    Write(usize),
    /// A check or a port, which no other cell equals.
    Unique(Value),
}

/// Gives each key the number of those seen before it.
fn number<K: Eq + std::hash::Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

impl Netlist {
    /// The module just below the top that holds this one. The top has none.
    pub fn holder(&self, module: ModuleId) -> Option<ModuleId> {
        self.ancestors(module).filter(|&id| self.modules[id].parent.is_some()).last()
    }

    /// Has an entry for each module just below the top that holds any of `live`, which is sorted.
    pub fn copies(&self, live: &[Value]) -> FxHashMap<ModuleId, Instance> {
        let holders: SecondaryMap<ModuleId, Option<ModuleId>> =
            self.modules.keys().map(|module| (module, self.holder(module))).collect();
        let holder = |value: Value| holders[self.cells[value].module];
        let (mut cells, mut is_output) = (SecondaryMap::<ModuleId, Vec<Value>>::new(), SecondaryMap::new());
        self.outputs.iter().for_each(|&(_, value)| is_output[value] = true);
        for &value in live.iter().filter(|&&value| self.constant(value).is_none()) {
            holder(value).iter().for_each(|&module| cells[module].push(value));
            self.cells[value].args.iter().for_each(|&arg| is_output[arg] |= holder(arg) != holder(value));
        }
        let mut originals = FxHashMap::default();
        let copy = |(module, cells): (ModuleId, &Vec<Value>)| {
            let (items, signals) = self.describe(module, cells, &is_output);
            (module, Instance { original: *originals.entry(items).or_insert(module), signals })
        };
        cells.iter().filter(|(_, cells)| !cells.is_empty()).map(copy).collect()
    }

    fn describe(
        &self,
        holder: ModuleId,
        cells: &[Value],
        is_output: &SecondaryMap<Value, bool>,
    ) -> (Vec<Item<'_>>, Vec<Value>) {
        let (mut items, mut signals) = (Vec::new(), cells.to_vec());
        let mut places: FxHashMap<Value, usize> = cells.iter().copied().zip(0..).collect();
        let (mut modules, mut rams) = (FxHashMap::from_iter([(holder, 0)]), FxHashMap::default());
        for &value in cells {
            let cell = &self.cells[value];
            let unseen: Vec<_> = self.ancestors(cell.module).take_while(|id| !modules.contains_key(id)).collect();
            for &id in unseen.iter().rev() {
                let Module { parent, pos, .. } = self.modules[id];
                items.push(Item::Module { parent: parent.map_or(0, |parent| modules[&parent]), pos });
                number(&mut modules, id);
            }
            let module = modules[&cell.module];
            items.push(Item::Cell { width: cell.width, module, pos: cell.pos, is_output: is_output[value] });
            if let Kind::Peek(id) | Kind::Read(id) | Kind::Write(id) = cell.kind {
                let &Ram { width, depth, implementation, ref contents, .. } = &self.rams[id];
                items.push(Item::Ram { width, depth, implementation: implementation.name(), contents });
            }
            items.push(match &cell.kind {
                Kind::Wire => Item::Wire,
                Kind::Logic(operator) => Item::Logic(*operator),
                Kind::Register { reset } => Item::Register(reset.as_ref()),
                Kind::Unit(unit) => Item::Unit(Arc::as_ptr(unit)),
                Kind::Peek(ram) => Item::Peek(number(&mut rams, *ram)),
                Kind::Read(ram) => Item::Read(number(&mut rams, *ram)),
                Kind::Write(ram) => Item::Write(number(&mut rams, *ram)),
                Kind::Const(_) | Kind::Input | Kind::Check { .. } => Item::Unique(value),
            });
            for &arg in &cell.args {
                let width = self.cells[arg].width;
                items.push(self.constant(arg).map(|bits| Item::Constant(bits, width)).unwrap_or_else(|| {
                    let place = number(&mut places, arg);
                    signals.extend((place == signals.len()).then_some(arg));
                    Item::Signal(place, width)
                }));
            }
        }
        (items, signals)
    }
}
