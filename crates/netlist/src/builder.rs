//! Builds a netlist. Each new cell takes the current module and source position.

use crate::*;
use rustc_hash::FxHashMap;
use sluice_board::Device;
use sluice_ir::{Args, BigUint, Expr, Graph, Operator, Pos, Value};
use std::cell::{self, RefCell};
use std::sync::Arc;

#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Const(BigUint),
    Logic(ModuleId, Operator, Args),
}

pub struct Net {
    pub device: Device,
    pub(crate) netlist: RefCell<Netlist>,
    shared: RefCell<FxHashMap<(Shared, u32), Value>>,
    module: cell::Cell<ModuleId>,
    pos: cell::Cell<Pos>,
}

/// A register whose input is given after its output has been used.
#[derive(Clone, Copy)]
pub struct Register<'n> {
    net: &'n Net,
    pub q: Expr<'n>,
}

impl<'n> Register<'n> {
    pub fn set(self, next: Expr) {
        self.set_if(self.net.flag(true), next);
    }

    pub fn set_if(self, enable: Expr, next: Expr) {
        assert_eq!((enable.width(), next.width()), (1, self.q.width()), "a register's input has the wrong width");
        self.net.netlist.borrow_mut().cells[self.q.value].args = Args::from_slice(&[next.value, enable.value]);
    }

    /// Makes it a flag that `raise` sets and, failing that, `clear` clears.
    pub fn latch(self, raise: Expr<'n>, clear: Expr<'n>) {
        self.set(raise | self.q & !clear);
    }

    /// Makes it count up and down, by one at most.
    pub fn count(self, up: Expr<'n>, down: Expr<'n>) {
        self.set_if(up ^ down, self.q + down.select(self.q.ones(), self.q.like(1)));
    }
}

impl Net {
    pub fn new(name: &str, purpose: &str, device: &Device) -> Self {
        let mut netlist = Netlist::default();
        let top = netlist.modules.push(Module {
            name: name.into(),
            parent: None,
            purpose: purpose.into(),
            pos: Pos::default(),
            storage: None,
            compute_unit: None,
            late_reset: None,
        });
        Self {
            device: device.clone(),
            netlist: netlist.into(),
            shared: RefCell::default(),
            module: top.into(),
            pos: cell::Cell::default(),
        }
    }

    pub fn finish(self) -> Netlist {
        let mut netlist = self.netlist.into_inner();
        netlist.cells.shrink_to_fit();
        netlist
    }

    pub fn at(&self, pos: Pos) {
        self.pos.set(pos);
    }

    pub fn pos(&self) -> Pos {
        self.pos.get()
    }

    pub fn current_module(&self) -> ModuleId {
        self.module.get()
    }

    /// A new module inside the current one.
    pub fn add_module(&self, name: &str, purpose: &str, pos: Pos) -> ModuleId {
        let storage = self.preferred_storage();
        self.netlist.borrow_mut().modules.push(Module {
            name: name.into(),
            parent: Some(self.module.get()),
            purpose: purpose.into(),
            pos,
            storage,
            compute_unit: None,
            late_reset: None,
        })
    }

    pub fn preferred_storage(&self) -> Option<Implementation> {
        self.netlist.borrow().modules[self.module.get()].storage
    }

    /// Sets where the current module, and those added inside it later, put their delay lines and queues.
    pub fn prefer_storage(&self, storage: Option<Implementation>) {
        self.netlist.borrow_mut().modules[self.module.get()].storage = storage;
    }

    pub fn mark_compute_unit(&self, kernel: &str, compute_id: [u32; 3]) {
        self.netlist.borrow_mut().modules[self.module.get()].compute_unit = Some((kernel.into(), compute_id));
    }

    /// Sets the [`Module::late_reset`] of the current module, which is just below the top.
    pub fn reset_from(&self, register: Option<Expr>) {
        self.netlist.borrow_mut().modules[self.module.get()].late_reset = register.map(|register| register.value);
    }

    pub fn inside<T>(&self, module: ModuleId, build: impl FnOnce() -> T) -> T {
        let outer = (self.module.replace(module), self.pos.replace(self.netlist.borrow().modules[module].pos));
        let built = build();
        self.module.set(outer.0);
        self.pos.set(outer.1);
        built
    }

    pub fn module<T>(&self, name: &str, purpose: &str, pos: Pos, build: impl FnOnce() -> T) -> T {
        self.inside(self.add_module(name, purpose, pos), build)
    }

    pub fn cell(&self, kind: Kind, args: &[Expr], width: u32) -> Expr<'_> {
        self.expr(self.push(kind, args.iter().map(|arg| arg.value).collect(), width))
    }

    fn push(&self, kind: Kind, args: Args, width: u32) -> Value {
        self.netlist.borrow_mut().cells.push(Cell {
            kind,
            args,
            width,
            module: self.module.get(),
            pos: self.pos.get(),
            name: None,
        })
    }

    /// Names a signal for the Verilog, unless it has a name.
    pub fn named<'n>(&'n self, name: &str, signal: Expr<'n>) -> Expr<'n> {
        self.netlist.borrow_mut().cells[signal.value].name.get_or_insert_with(|| Arc::from(name));
        signal
    }

    pub fn name_of(&self, signal: Expr) -> Option<Arc<str>> {
        self.netlist.borrow().cells[signal.value].name.clone()
    }

    pub fn input(&self, name: &str, width: u32) -> Expr<'_> {
        self.named(name, self.cell(Kind::Input, &[], width))
    }

    pub fn output(&self, name: &str, signal: Expr) {
        self.netlist.borrow_mut().outputs.push((name.into(), signal.value));
    }

    /// Gives the signal's index in [`Netlist::observed`].
    pub fn observe(&self, signal: Expr) -> usize {
        let observed = &mut self.netlist.borrow_mut().observed;
        observed.push(signal.value);
        observed.len() - 1
    }

    /// A signal that [`Net::drive`] gives its source later.
    pub fn wire(&self, name: &str, width: u32) -> Expr<'_> {
        self.named(name, self.cell(Kind::Wire, &[], width))
    }

    pub fn drive(&self, wire: Expr, source: Expr) {
        assert_eq!(wire.width(), source.width(), "a wire's source has the wrong width");
        let cell = &mut self.netlist.borrow_mut().cells[wire.value];
        assert!(matches!(cell.kind, Kind::Wire) && cell.args.is_empty(), "only a wire is driven, and only once");
        cell.args.push(source.value);
    }

    /// A register that holds data, and so needs no reset.
    pub fn register(&self, name: &str, width: u32) -> Register<'_> {
        Register { net: self, q: self.named(name, self.cell(Kind::Register { reset: None }, &[], width)) }
    }

    /// A register that holds control state.
    pub fn state(&self, name: &str, width: u32, reset: u64) -> Register<'_> {
        Register { net: self, q: self.named(name, self.cell(Kind::Register { reset: Some(reset.into()) }, &[], width)) }
    }

    /// The value that `signal` had when `enable` was last set.
    pub fn hold<'n>(&'n self, signal: Expr<'n>, enable: Expr) -> Expr<'n> {
        if signal.as_constant().is_some() {
            return signal;
        }
        let held = self.cell(Kind::Register { reset: None }, &[signal, enable], signal.width());
        self.name_of(signal).map_or(held, |name| self.named(&name, held))
    }

    /// Data one cycle later.
    pub fn delayed<'n>(&'n self, signal: Expr<'n>) -> Expr<'n> {
        self.hold(signal, self.flag(true))
    }

    /// A control signal one cycle later; it is clear after reset.
    pub fn delayed_flag<'n>(&'n self, name: &str, signal: Expr<'n>) -> Expr<'n> {
        let register = self.state(name, signal.width(), 0);
        register.set(signal);
        register.q
    }

    pub fn any<'n>(&'n self, flags: &[Expr<'n>]) -> Expr<'n> {
        if flags.is_empty() { self.flag(false) } else { Expr::reduce(Operator::Or, flags) }
    }

    pub fn all<'n>(&'n self, flags: &[Expr<'n>]) -> Expr<'n> {
        if flags.is_empty() { self.flag(true) } else { Expr::reduce(Operator::And, flags) }
    }

    /// The value whose flag is set, where at most one is. If none is, the result is anything.
    pub fn one_of<'n>(&'n self, choices: &[(Expr<'n>, Expr<'n>)]) -> Expr<'n> {
        match choices {
            [(_, only)] => *only,
            _ => {
                let (low, high) = choices.split_at(choices.len() / 2);
                self.any(&low.iter().map(|&(flag, _)| flag).collect::<Vec<_>>())
                    .select(self.one_of(low), self.one_of(high))
            }
        }
    }
}

impl Graph for Net {
    fn width(&self, value: Value) -> u32 {
        self.netlist.borrow().cells[value].width
    }

    fn as_constant(&self, value: Value) -> Option<BigUint> {
        self.netlist.borrow().constant(value).cloned()
    }

    fn as_operation(&self, value: Value) -> Option<(Operator, Args)> {
        let cell = &self.netlist.borrow().cells[value];
        if let Kind::Logic(operator) = cell.kind { Some((operator, cell.args.clone())) } else { None }
    }

    fn add_constant(&self, bits: BigUint, width: u32) -> Value {
        *self
            .shared
            .borrow_mut()
            .entry((Shared::Const(bits.clone()), width))
            .or_insert_with(|| self.push(Kind::Const(bits), Args::new(), width))
    }

    fn add_operation(&self, operator: Operator, args: Args, width: u32) -> Value {
        let key = Shared::Logic(self.module.get(), operator, args.clone());
        *self.shared.borrow_mut().entry((key, width)).or_insert_with(|| self.push(Kind::Logic(operator), args, width))
    }
}
