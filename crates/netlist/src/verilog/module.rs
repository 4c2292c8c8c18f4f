//! The text of one module.

use super::names::{Names, comment};
use super::{Hierarchy, SIMULATION_MACRO, ram, top};
use crate::*;
use rustc_hash::FxHashMap;
use sluice_ir::{Operator, Operator::*, Pos, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Quartus would otherwise turn chains of registers into RAM blocks that no report shows.
const NO_INFERRED_RAM: &str = r#"(* altera_attribute = "-name AUTO_SHIFT_REGISTER_RECOGNITION OFF" *)"#;

/// Synthesis would otherwise merge the registers that spread the reset. Quartus reads the first, and Yosys the second.
const NO_MERGE: [&str; 2] = ["(* dont_merge *) ", "(* keep *) "];

const INSTANCE_PREFIX: &str = "u_";

pub struct ModuleWriter<'a> {
    design: &'a Hierarchy<'a>,
    netlist: &'a Netlist,
    module: ModuleId,
    /// The names that an instance's could clash with.
    taken: Names,
    names: FxHashMap<Value, String>,
    lines: Vec<String>,
}

pub fn range(width: u32) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

/// A port's name, which is the same at every level that its signal crosses. The suffix keeps it from being a keyword.
fn signal_name(netlist: &Netlist, value: Value) -> String {
    let cell = &netlist.cells[value];
    match (&cell.kind, &cell.name) {
        (Kind::Input, Some(name)) => name.to_string(),
        (_, name) => format!("{}_{}", super::identifier(name.as_deref().unwrap_or("n")), value.as_u32()),
    }
}

impl<'a> ModuleWriter<'a> {
    /// Its tool gets `primitive`, if there is one, in place of the module's cells.
    pub fn write(design: &'a Hierarchy<'a>, module: ModuleId, primitive: Option<&super::Primitive>) -> String {
        let mut writer = Self {
            design,
            netlist: design.netlist,
            module,
            taken: Names::default(),
            names: FxHashMap::default(),
            lines: Vec::new(),
        };
        let ports = writer.ports();
        writer.declarations();
        writer.power_up();
        writer.statements();
        writer.rams();
        design.children[module].iter().for_each(|&child| writer.instance(child));
        if let Some(primitive) = primitive {
            writer.lines.splice(..0, [primitive.tool.guard(), primitive.instance.clone(), "`else".into()]);
            writer.lines.push("`endif".into());
        }
        let info = &design.netlist.modules[module];
        let about = format!("// Purpose: {}{}", comment(&info.purpose), writer.place(info.pos).replace("//", "-"));
        format!(
            "\n{about}\n{NO_INFERRED_RAM}\nmodule {} (\n  {}\n);\n  {}\nendmodule\n",
            design.module_names[module],
            ports.join(",\n  "),
            writer.lines.join("\n  ")
        )
    }

    fn place(&self, pos: Pos) -> String {
        let file = self.design.sources.name(pos).rsplit('/').next().unwrap_or_default();
        if pos.is_known() { format!(" // at {}:{}", comment(file), pos.line) } else { String::new() }
    }

    fn introduce(&mut self, value: Value) -> String {
        let name = signal_name(self.netlist, value);
        if name.starts_with(INSTANCE_PREFIX) {
            self.taken.unique(&name);
        }
        let declared = range(self.netlist.cells[value].width) + &name;
        self.names.insert(value, name);
        declared
    }

    fn is_clocked(&self, value: Value) -> bool {
        let cell = &self.netlist.cells[value];
        cell.module == self.module && matches!(cell.kind, Kind::Register { .. })
    }

    fn ports(&mut self) -> Vec<String> {
        let (design, mut ports) = (self.design, vec!["input wire clock".to_owned(), "input wire reset".to_owned()]);
        let is_top = self.module == top();
        let inputs: Vec<Value> = if is_top {
            self.netlist.inputs().map(|(_, value)| value).collect()
        } else {
            design.inputs[self.module].iter().copied().collect()
        };
        ports.extend(inputs.into_iter().map(|value| format!("input wire {}", self.introduce(value))));
        for &value in &design.outputs[self.module] {
            ports.push(format!(
                "output {} {}",
                if self.is_clocked(value) { "reg" } else { "wire" },
                self.introduce(value)
            ));
        }
        for (name, value) in self.netlist.outputs.iter().filter(|_| is_top) {
            ports.push(format!("output wire {}{name}", range(self.netlist.cells[*value].width)));
        }
        ports
    }

    fn declarations(&mut self) {
        let (design, netlist) = (self.design, self.netlist);
        let own = &design.cells[self.module];
        // A bit select needs a name to apply to.
        let selects = |cell: &&Cell| matches!(cell.kind, Kind::Logic(Slice(_) | SExt | SMul));
        let selected: BTreeSet<Value> =
            own.iter().map(|&value| &netlist.cells[value]).filter(selects).flat_map(|cell| cell.args.clone()).collect();
        let from_children = design.children[self.module].iter().flat_map(|&child| &design.outputs[child]);
        let to_children: BTreeSet<Value> =
            design.children[self.module].iter().flat_map(|&child| &design.inputs[child]).copied().collect();
        // Every eighth gate keeps a name, which bounds how deeply expressions nest.
        for &value in own.iter().chain(from_children) {
            let cell = &netlist.cells[value];
            let is_light = match cell.kind {
                Kind::Logic(Slice(_) | Not) => true,
                Kind::Logic(operator) => {
                    design.uses[value] == 1 && (operator.is_wiring() || cell.width == 1 && value.as_u32() % 8 != 0)
                }
                _ => false,
            };
            let is_inline = is_light
                && cell.name.is_none()
                && cell.module == self.module
                && !selected.contains(&value)
                && !to_children.contains(&value);
            if cell.width > 0 && !is_inline && !self.names.contains_key(&value) {
                let attribute = if design.relays.contains(&value) { NO_MERGE[0] } else { "" };
                let line = format!(
                    "{attribute}{} {};",
                    if self.is_clocked(value) { "reg" } else { "wire" },
                    self.introduce(value)
                );
                self.lines.push(line);
            }
        }
    }

    /// Without this, a simulator of four states shows unknowns in the unused bytes of a bus. Synthesis needs none of it.
    fn power_up(&mut self) {
        let keeps_data = |value: &&Value| match &self.netlist.cells[**value] {
            Cell { kind: Kind::Register { reset: None }, args, .. } => self.netlist.constant(args[1]).is_none(),
            _ => false,
        };
        let registers = self.design.cells[self.module].iter().filter(keeps_data);
        let lines: Vec<_> = registers.map(|value| format!("initial {} = 0;", self.names[value])).collect();
        if !lines.is_empty() {
            self.lines.extend([vec!["`ifndef SYNTHESIS".to_owned()], lines, vec!["`endif".to_owned()]].concat());
        }
    }

    fn rams(&mut self) {
        let mut rams: BTreeMap<RamId, ram::Ports> = BTreeMap::new();
        for &value in &self.design.cells[self.module] {
            let cell = &self.netlist.cells[value];
            let arg = |index: usize| self.operand(cell.args[index]);
            match cell.kind {
                Kind::Write(id) => rams.entry(id).or_default().write = Some([0, 1, 2].map(arg)),
                Kind::Peek(id) | Kind::Read(id) => rams.entry(id).or_default().reads.push(ram::ReadPort {
                    data: self.names[&value].clone(),
                    address: arg(0),
                    enable: (cell.args.len() > 1).then(|| arg(1)),
                }),
                _ => {}
            }
        }
        for (id, ports) in rams {
            let info = &self.netlist.rams[id];
            // A signal's name ends in `_` and a number, which no name made from this one does.
            let name = format!("{}_ram{}", super::identifier(&info.name), id.as_u32());
            self.lines.push(format!("// Holds: {}", comment(&info.purpose)));
            self.lines.extend(ram::write(info, &name, &ports, &self.place(info.pos)));
        }
    }

    fn operand(&self, value: Value) -> String {
        let cell = &self.netlist.cells[value];
        match (&cell.kind, self.names.get(&value)) {
            (_, Some(name)) => name.clone(),
            (Kind::Const(bits), _) if bits.bits() <= 10 => format!("{}'d{bits}", cell.width),
            (Kind::Const(bits), _) => format!("{}'h{bits:x}", cell.width),
            (Kind::Logic(operator), _) if operator.is_wiring() => self.expression(*operator, cell),
            (Kind::Logic(operator), _) => format!("({})", self.expression(*operator, cell)),
            _ => unreachable!("every other cell has a name"),
        }
    }

    fn extended(&self, value: Value, width: u32, signed: bool) -> String {
        let (own, text) = (self.netlist.cells[value].width, self.operand(value));
        let sign = match self.netlist.constant(value) {
            _ if own == width => return text,
            _ if !signed => return format!("{{{}'d0, {text}}}", width - own),
            Some(bits) => format!("1'b{}", u8::from(bits.bit(u64::from(own) - 1))),
            None if own == 1 => text.clone(),
            None => format!("{text}[{}]", own - 1),
        };
        format!("{{{{{}{{{sign}}}}}, {text}}}", width - own)
    }

    fn expression(&self, operator: Operator, cell: &Cell) -> String {
        let arg = |index: usize| self.operand(cell.args[index]);
        let infix = |symbol: &str| format!("{} {symbol} {}", arg(0), arg(1));
        let extended = |index: usize, signed: bool| self.extended(cell.args[index], cell.width, signed);
        match operator {
            Add => infix("+"),
            Sub => infix("-"),
            And => infix("&"),
            Or => infix("|"),
            Xor => infix("^"),
            Shl => infix("<<"),
            LShr => infix(">>"),
            Eq => infix("=="),
            ULt => infix("<"),
            Not => format!("~{}", arg(0)),
            AShr => format!("$unsigned($signed({}) >>> {})", arg(0), arg(1)),
            SLt => format!("$signed({}) < $signed({})", arg(0), arg(1)),
            Mul => format!("{} * {}", extended(0, false), extended(1, false)),
            SMul => format!("$signed({}) * $signed({})", extended(0, true), extended(1, true)),
            Select => format!("{} ? {} : {}", arg(0), arg(1), arg(2)),
            Slice(low) if cell.width == 1 => format!("{}[{low}]", arg(0)),
            Slice(low) => format!("{}[{}:{low}]", arg(0), low + cell.width - 1),
            Concat => format!("{{{}}}", (0..cell.args.len()).rev().map(arg).collect::<Vec<_>>().join(", ")),
            ZExt | SExt => extended(0, operator == SExt),
            _ => unreachable!("{operator:?} is built as a unit"),
        }
    }

    fn statements(&mut self) {
        let mut places = FxHashMap::default();
        for &value in &self.design.cells[self.module] {
            let cell = &self.netlist.cells[value];
            let name = self.names.get(&value).cloned().unwrap_or_default();
            let arg = |index: usize| self.operand(cell.args[index]);
            let when = |index: usize| {
                if self.netlist.constant(cell.args[index]).is_some_and(|bit| bit.bit(0)) {
                    String::new()
                } else {
                    format!("if ({}) ", arg(index))
                }
            };
            let statement = match &cell.kind {
                Kind::Const(_) | Kind::Input | Kind::Peek(_) | Kind::Read(_) | Kind::Write(_) => continue,
                Kind::Logic(_) if name.is_empty() => continue,
                Kind::Logic(operator) => format!("assign {name} = {};", self.expression(*operator, cell)),
                Kind::Wire => format!("assign {name} = {};", arg(0)),
                Kind::Register { reset } => {
                    let reset = reset
                        .as_ref()
                        .map_or(String::new(), |bits| format!("if (reset) {name} <= {}'d{bits}; else ", cell.width));
                    let attribute = if self.design.relays.contains(&value) { NO_MERGE[1] } else { "" };
                    format!("{attribute}always @(posedge clock) {reset}{}{name} <= {};", when(1), arg(0))
                }
                Kind::Unit(unit) => {
                    let operands: String = ["a", "b", "c"]
                        .iter()
                        .zip(&cell.args)
                        .map(|(port, &arg)| format!(".{port}({}), ", self.operand(arg)))
                        .collect();
                    format!(
                        "{} {name}_unit (.clock(clock), .reset(reset), {operands}.result({name}));",
                        self.design.unit_names[&Arc::as_ptr(unit)]
                    )
                }
                Kind::Check { site } => {
                    format!(
                        "`ifdef {SIMULATION_MACRO} always @(posedge clock) if (!reset && {}) $c(\"sluice_check({site}, \", {}, \");\"); `endif",
                        arg(0),
                        arg(1)
                    )
                }
            };
            let place: &String = places.entry(cell.pos).or_insert_with(|| self.place(cell.pos));
            self.lines.push(statement + place);
        }
        for (name, value) in self.netlist.outputs.iter().filter(|_| self.module == top()) {
            self.lines.push(format!("assign {name} = {};", self.operand(*value)));
        }
    }

    fn instance(&mut self, child: ModuleId) {
        let port = |(value, named)| format!(",\n    .{}({})", signal_name(self.netlist, named), self.names[&value]);
        let ports: String = self.design.ports(child).into_iter().map(port).collect();
        let reset = self.netlist.modules[child].late_reset.map_or("reset", |register| &self.names[&register]);
        let name = self.taken.unique(&format!("{INSTANCE_PREFIX}{}", self.netlist.modules[child].name));
        let unit = self.netlist.modules[child].compute_unit.as_ref();
        let mark = unit.map_or(String::new(), |(kernel, id)| format!(" // Compute unit {id:?} of {}", comment(kernel)));
        self.lines.push(format!(
            "{} {name} ({mark}\n    .clock(clock),\n    .reset({reset}){ports}\n  );",
            self.design.module_names[self.design.original(child)]
        ));
    }
}
