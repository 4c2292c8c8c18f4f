//! Builds a kernel in program order. Pure operations are shared and lifted out of the loops that they do not vary in.

use crate::*;
use rustc_hash::FxHashMap;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::sync::Arc;

#[derive(Default)]
pub struct Builder {
    kernel: RefCell<Kernel>,
    open: RefCell<Vec<LoopId>>,
    shared: RefCell<FxHashMap<(Op, Args, u32), Value>>,
    pos: Cell<Pos>,
}

impl Builder {
    pub fn new(signature: Signature) -> Self {
        Self { pos: signature.pos.into(), kernel: Kernel { signature, ..Kernel::default() }.into(), ..Self::default() }
    }

    pub fn finish(self) -> Kernel {
        self.kernel.into_inner()
    }

    pub fn kernel(&self) -> Ref<'_, Kernel> {
        self.kernel.borrow()
    }

    pub fn kernel_mut(&self) -> RefMut<'_, Kernel> {
        self.kernel.borrow_mut()
    }

    /// Sets the position of the instructions that follow.
    pub fn at(&self, pos: Pos) {
        if pos.is_known() {
            self.pos.set(pos);
        }
    }

    pub fn pos(&self) -> Pos {
        self.pos.get()
    }

    pub fn scope(&self) -> Scope {
        self.open.borrow().last().copied()
    }

    /// Names a value after its source variable, unless it has a name.
    pub fn name(&self, value: Value, name: &Arc<str>) {
        let inst = &mut self.kernel_mut().insts[value];
        if !matches!(inst.op, Op::Const(_)) {
            inst.name.get_or_insert_with(|| name.clone());
        }
    }

    pub fn input(&self, input: Input, width: u32) -> Expr<'_> {
        self.expr(self.share(Op::Input(input), Args::new(), width, None))
    }

    /// Appends an instruction to the innermost open body.
    pub fn push(&self, op: Op, args: &[Expr], width: u32) -> Expr<'_> {
        let args = args.iter().map(|arg| self.visible(arg.value)).collect();
        self.expr(self.append(op, args, width, self.scope()))
    }

    pub fn load(&self, access: Access, predicate: Expr, offset: Expr, width: u32) -> Expr<'_> {
        if predicate.as_u64() == Some(0) {
            return self.constant(0u8, width);
        }
        self.push(Op::Load(access), &[predicate, offset], width)
    }

    pub fn store(&self, access: Access, predicate: Expr, offset: Expr, data: Expr) {
        if predicate.as_u64() != Some(0) {
            self.push(Op::Store(access), &[predicate, offset, data], 0);
        }
    }

    pub fn open_loop(&self, pos: Pos, kind: LoopKind, pragmas: Attributes) -> LoopId {
        let id = self.kernel_mut().loops.push(Loop {
            pos,
            parent: self.scope(),
            body: Vec::new(),
            kind,
            pragmas,
            inst: None,
        });
        self.open.borrow_mut().push(id);
        id
    }

    /// A value carried round the innermost open loop. It keeps `initial` until [`Builder::set_next`] says otherwise.
    pub fn carried(&self, initial: Expr) -> Expr<'_> {
        let carried = self.push(Op::Carried, &[initial, initial], initial.width());
        self.kernel_mut().insts[carried.value].args[1] = carried.value;
        carried
    }

    pub fn set_next(&self, carried: Expr, next: Expr) {
        let next = self.visible(next.value);
        self.kernel_mut().insts[carried.value].args[1] = next;
    }

    pub fn close_loop(&self, predicate: Expr, again: Expr, repeats: Option<Expr>) -> Value {
        let again = self.visible(again.value);
        let id = self.open.borrow_mut().pop().expect("a loop is open");
        let mut args = Args::from_slice(&[self.visible(predicate.value), again]);
        args.extend(repeats.map(|repeats| self.visible(repeats.value)));
        self.at(self.kernel().loops[id].pos);
        let inst = self.append(Op::Loop(id), args, 0, self.scope());
        self.kernel_mut().loops[id].inst = Some(inst);
        inst
    }

    /// A loop whose body gets the iteration's number, from 0 to `repeats`.
    pub fn counted_loop<'b>(&'b self, kind: LoopKind, predicate: Expr, repeats: Expr<'b>, body: impl FnOnce(Expr<'b>)) {
        self.open_loop(self.pos(), kind, Attributes::default());
        let index = self.carried(repeats.like(0));
        body(index);
        self.set_next(index, index.plus(1));
        self.close_loop(predicate, !index.equals(repeats), Some(repeats));
    }

    /// The value as seen from the innermost open body: one from a closed loop becomes that loop's result.
    pub fn visible(&self, mut value: Value) -> Value {
        loop {
            let (scope, width) = (self.kernel()[value].scope, self.width(value));
            let Some(closed) = scope.filter(|id| !self.open.borrow().contains(id)) else { return value };
            let parent = self.kernel().loops[closed].parent;
            value = self.share(Op::Result(closed), Args::from_slice(&[value]), width, parent);
        }
    }

    fn share(&self, op: Op, args: Args, width: u32, scope: Scope) -> Value {
        let mut shared = self.shared.borrow_mut();
        *shared
            .entry((op, args, width))
            .or_insert_with_key(|(op, args, _)| self.append(op.clone(), args.clone(), width, scope))
    }

    fn append(&self, op: Op, args: Args, width: u32, scope: Scope) -> Value {
        let kernel = &mut *self.kernel_mut();
        let value = kernel.insts.push(Inst {
            op,
            args,
            width,
            scope,
            pos: self.pos(),
            name: None,
            origin: None,
            is_relaxed: false,
        });
        scope.map_or(&mut kernel.body, |id| &mut kernel.loops[id].body).push(value);
        value
    }
}

impl Graph for Builder {
    fn width(&self, value: Value) -> u32 {
        self.kernel()[value].width
    }

    fn as_constant(&self, value: Value) -> Option<BigUint> {
        self.kernel().constant(value).cloned()
    }

    fn as_operation(&self, value: Value) -> Option<(Operator, Args)> {
        let inst = &self.kernel()[value];
        let is_open = inst.scope.is_none_or(|id| self.open.borrow().contains(&id));
        match inst.op {
            Op::Pure(operator) if is_open => Some((operator, inst.args.clone())),
            _ => None,
        }
    }

    fn add_constant(&self, bits: BigUint, width: u32) -> Value {
        self.share(Op::Const(bits), Args::new(), width, None)
    }

    fn add_operation(&self, operator: Operator, args: Args, width: u32) -> Value {
        let args: Args = args.into_iter().map(|arg| self.visible(arg)).collect();
        // Of two open loops, the inner was opened later and has the higher id.
        let scope = args.iter().map(|&arg| self.kernel()[arg].scope).max().flatten();
        self.share(Op::Pure(operator), args, width, scope)
    }
}
