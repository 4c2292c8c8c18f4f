//! The module of each distinct unit.

use super::{Hierarchy, ModuleWriter, Names, top};
use crate::*;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator, Sources, Value};
use std::sync::Arc;

pub struct UnitModules<'a> {
    sources: &'a Sources,
    prefix: &'a str,
    pub names: FxHashMap<*const Unit, String>,
    pub text: String,
    /// The users' own modules that are called.
    pub library: Vec<&'a sluice_ir::rtl::Module>,
}

impl<'a> UnitModules<'a> {
    pub fn new(sources: &'a Sources, prefix: &'a str) -> Self {
        Self { sources, prefix, names: FxHashMap::default(), text: String::new(), library: Vec::new() }
    }

    /// Writes the units among these cells, and the units inside those.
    pub fn add_all(&mut self, netlist: &Netlist, cells: &[Value], module_names: &mut Names) {
        for &value in cells {
            if let Kind::Unit(unit) = &netlist.cells[value].kind
                && !self.names.contains_key(&Arc::as_ptr(unit))
            {
                let name = self.add(unit, module_names);
                self.names.insert(Arc::as_ptr(unit), name);
            }
        }
    }

    fn add(&mut self, unit: &Unit, module_names: &mut Names) -> String {
        if let Operator::Rtl(id) = unit.key.operator {
            let name = module_names.unique(&format!("{}_call_{}", self.prefix, id.get().name));
            self.text += &rtl::wrapper(&name, &id.get().module);
            self.library.push(&id.get().module);
            return name;
        }
        let mut cells = unit.body.live_cells(false);
        cells.sort();
        self.add_all(&unit.body, &cells, module_names);
        let body = Hierarchy::new(&unit.body, self.sources, &cells, self.prefix, module_names, &self.names);
        self.text += &ModuleWriter::write(&body, top(), unit.primitive.as_ref());
        body.module_names[top()].clone()
    }
}
