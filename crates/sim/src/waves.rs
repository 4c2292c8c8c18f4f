//! Waveforms as a VCD file, with the modules and names that the Verilog has from the source.

use crate::Observed;
use sluice_ir::Value;
use sluice_netlist::verilog::identifier;
use sluice_netlist::{ModuleId, Netlist};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub struct Waves {
    file: BufWriter<File>,
    /// The index of each signal among the observed, and the words that it had last.
    signals: Vec<(usize, Vec<u64>)>,
    /// In picoseconds.
    period: f64,
    failure: Option<io::Error>,
}

impl Waves {
    /// Has the netlist observe each of its signals that has a name.
    pub fn create(path: &Path, netlist: &mut Netlist, clock_mhz: f64) -> io::Result<Self> {
        let mut by_module: BTreeMap<ModuleId, Vec<(usize, Value)>> = BTreeMap::new();
        let first = netlist.observed.len();
        for value in netlist.live_cells(false) {
            let cell = &netlist.cells[value];
            if cell.name.is_some() && cell.width > 0 && netlist.constant(value).is_none() {
                by_module.entry(cell.module).or_default().push((netlist.observed.len(), value));
                netlist.observed.push(value);
            }
        }
        let mut children: BTreeMap<Option<ModuleId>, Vec<ModuleId>> = BTreeMap::new();
        netlist.modules.iter().for_each(|(id, module)| children.entry(module.parent).or_default().push(id));
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "$timescale 1ps $end")?;
        Header { netlist, by_module, children }.write(&mut file, None)?;
        writeln!(file, "$enddefinitions $end")?;
        let signals = (first..netlist.observed.len()).map(|index| (index, Vec::new())).collect();
        Ok(Self { file, signals, period: 1e6 / clock_mhz, failure: None })
    }

    pub(crate) fn sample(&mut self, cycle: u64, observed: Observed) {
        if self.failure.is_none() {
            self.failure = self.write_changes(cycle, observed).err();
        }
    }

    fn write_changes(&mut self, cycle: u64, observed: Observed) -> io::Result<()> {
        writeln!(self.file, "#{}", (cycle as f64 * self.period) as u64)?;
        for (index, last) in &mut self.signals {
            if !observed.wide_value(*index).eq(last.iter().copied()) {
                *last = observed.wide_value(*index).collect();
                write!(self.file, "b{:b}", last[last.len() - 1])?;
                last.iter().rev().skip(1).try_for_each(|word| write!(self.file, "{word:064b}"))?;
                writeln!(self.file, " s{index}")?;
            }
        }
        Ok(())
    }

    /// Gives any failure to write since the last call.
    pub fn flush(&mut self) -> io::Result<()> {
        self.failure.take().map_or_else(|| self.file.flush(), Err)
    }
}

struct Header<'a> {
    netlist: &'a Netlist,
    by_module: BTreeMap<ModuleId, Vec<(usize, Value)>>,
    children: BTreeMap<Option<ModuleId>, Vec<ModuleId>>,
}

impl Header<'_> {
    /// Declares the signals of a module and the modules inside it.
    fn write(&self, file: &mut impl Write, module: Option<ModuleId>) -> io::Result<()> {
        let mut taken = BTreeSet::new();
        let mut unique = |name: &str| {
            let (name, count) = (identifier(name), taken.len());
            let name = if taken.contains(&name) { format!("{name}_{count}") } else { name };
            taken.insert(name.clone());
            name
        };
        for &(index, value) in module.and_then(|module| self.by_module.get(&module)).into_iter().flatten() {
            let cell = &self.netlist.cells[value];
            writeln!(
                file,
                "$var wire {} s{index} {} $end",
                cell.width,
                unique(cell.name.as_deref().unwrap_or_default())
            )?;
        }
        for &child in self.children.get(&module).into_iter().flatten() {
            writeln!(file, "$scope module {} $end", unique(&self.netlist.modules[child].name))?;
            self.write(file, Some(child))?;
            writeln!(file, "$upscope $end")?;
        }
        Ok(())
    }
}
