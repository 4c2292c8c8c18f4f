//! A pass copies a kernel through a [`Builder`], which simplifies it, and replaces what it cares about on the way.

use crate::*;
use cranelift_entity::SecondaryMap;
use std::cell::OnceCell;

pub trait Pass<'a> {
    /// Handles one live instruction of the old kernel: [`Rewriter::copy`] it, or build something else in its place.
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value);
}

/// The pass that changes nothing, and so only simplifies and drops dead code.
impl<'a> Pass<'a> for () {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        rewriter.copy(self, value);
    }
}

pub struct Rewriter<'a> {
    pub old: &'a Kernel,
    pub new: &'a Builder,
    live: SecondaryMap<Value, bool>,
    results: OnceCell<SecondaryMap<LoopId, Vec<Value>>>,
    map: SecondaryMap<Value, Option<Value>>,
    /// Joins the predicate of whatever is copied into the current body, as when a loop's body leaves its loop.
    pub guard: Expr<'a>,
    outer_guards: Vec<Expr<'a>>,
}

impl Kernel {
    /// Runs `body` with a rewriter into an empty kernel that has this one's signature and memories.
    pub fn rewritten(&self, body: impl for<'a> FnOnce(&mut Rewriter<'a>)) -> Kernel {
        let new = Builder::new(self.signature.clone());
        {
            let kernel = &mut *new.kernel_mut();
            kernel.memories.clone_from(&self.memories);
            kernel.unrolled.clone_from(&self.unrolled);
            kernel.promoted.clone_from(&self.promoted);
        }
        let (live, guard) = (self.liveness(), new.flag(true));
        let (results, map) = (OnceCell::new(), SecondaryMap::new());
        body(&mut Rewriter { old: self, new: &new, live, results, map, guard, outer_guards: Vec::new() });
        new.finish()
    }

    pub fn simplified(&self) -> Kernel {
        self.rewritten(|rewriter| rewriter.body(&mut (), None))
    }

    /// The instructions that an effect depends on. A store to on-chip memory counts only once a load of it does.
    pub fn liveness(&self) -> SecondaryMap<Value, bool> {
        let order = self.walk(None);
        let mut writers: SecondaryMap<MemoryId, Vec<Value>> = SecondaryMap::new();
        let mut pending = Vec::new();
        for &value in &order {
            match self[value].op {
                Op::Store(Access { memory, .. }) | Op::Declare(memory) if !self.memories[memory].is_global() => {
                    writers[memory].push(value);
                }
                _ if self[value].has_effect() => pending.push(value),
                _ => {}
            }
        }
        let mut live: SecondaryMap<Value, bool> = SecondaryMap::new();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut live[value], true) {
                pending.extend(&self[value].args);
                pending.extend(self[value].scope.map(|id| self.loop_inst(id)));
                if let Op::Load(access) = self[value].op {
                    pending.append(&mut writers[access.memory]);
                }
            }
        }
        live
    }
}

impl<'a> Rewriter<'a> {
    /// The live `Result`s of an old loop.
    pub fn results(&self, id: LoopId) -> &[Value] {
        let by_loop = self.results.get_or_init(|| {
            let mut results = SecondaryMap::<_, Vec<_>>::new();
            for (value, inst) in self.old.insts.iter().filter(|&(value, _)| self.live[value]) {
                if let Op::Result(id) = inst.op {
                    results[id].push(value);
                }
            }
            results
        });
        &by_loop[id]
    }

    pub fn is_live(&self, old: Value) -> bool {
        self.live[old]
    }

    pub fn try_get(&self, old: Value) -> Option<Expr<'a>> {
        self.map[old].map(|new| self.new.expr(new))
    }

    /// What an old value has become.
    pub fn get(&self, old: Value) -> Expr<'a> {
        self.try_get(old).unwrap_or_else(|| panic!("{old} is used before it is rewritten"))
    }

    /// The new predicate of an access, a declaration or a loop.
    pub fn predicate(&self, old: Value) -> Expr<'a> {
        self.guard & self.get(self.old[old].args[0])
    }

    pub fn args(&self, old: Value) -> Vec<Expr<'a>> {
        let mut args: Vec<_> = self.old[old].args.iter().map(|&arg| self.get(arg)).collect();
        if self.old[old].is_predicated() {
            args[0] = self.predicate(old);
        }
        args
    }

    pub fn set(&mut self, old: Value, new: Expr) {
        self.map[old] = Some(new.value);
        if self.old[old].is_relaxed {
            self.new.kernel_mut().insts[new.value].is_relaxed = true;
        }
        if let Some(name) = &self.old[old].name {
            self.new.name(new.value, name);
        }
    }

    /// Hands the live instructions of a body to the pass, except for its carried values.
    pub fn body(&mut self, pass: &mut impl Pass<'a>, scope: Scope) {
        for &value in self.old.body_of(scope) {
            if self.live[value] && self.old[value].op != Op::Carried {
                self.new.at(self.old[value].pos);
                pass.rewrite(self, value);
            }
        }
    }

    pub fn copy(&mut self, pass: &mut impl Pass<'a>, value: Value) {
        let inst = &self.old[value];
        let new = match inst.op {
            Op::Const(ref bits) => self.new.constant(bits.clone(), inst.width),
            Op::Input(input) => self.new.input(input, inst.width),
            Op::Pure(operator) => Expr::apply(operator, &self.args(value), inst.width),
            Op::Result(_) => self.new.expr(self.new.visible(self.get(inst.args[0]).value)),
            Op::Loop(id) => {
                if !self.skip_if_never_run(value) {
                    self.open_loop(id);
                    self.body(pass, Some(id));
                    self.close_loop(value);
                }
                return;
            }
            _ if inst.is_predicated() && self.predicate(value).as_u64() == Some(0) => {
                self.new.constant(0u8, inst.width.max(1))
            }
            _ => {
                let new = self.new.push(inst.op.clone(), &self.args(value), inst.width);
                self.new.kernel_mut().insts[new.value].origin = inst.origin;
                new
            }
        };
        self.set(value, new);
    }

    /// Drops a loop whose predicate has become false.
    pub fn skip_if_never_run(&mut self, value: Value) -> bool {
        let Op::Loop(id) = self.old[value].op else { return false };
        let never = self.predicate(value).as_u64() == Some(0);
        for &inner in self.old.loops[id].body.iter().filter(|_| never) {
            self.set(inner, self.new.constant(0u8, self.old[inner].width.max(1)));
        }
        never
    }

    /// The live carried values of an old loop.
    pub fn carried(&self, id: LoopId) -> Vec<Value> {
        let is_carried = |value: &Value| self.live[*value] && self.old[*value].op == Op::Carried;
        self.old.loops[id].body.iter().copied().filter(is_carried).collect()
    }

    /// Opens the copy of a loop and makes its carried values. One that never changes becomes its initial value.
    pub fn open_loop(&mut self, id: LoopId) -> LoopId {
        let old = &self.old.loops[id];
        let new = self.new.open_loop(old.pos, old.kind, old.pragmas.clone());
        self.outer_guards.push(std::mem::replace(&mut self.guard, self.new.flag(true)));
        for carried in self.carried(id) {
            self.new.at(self.old[carried].pos);
            let initial = self.get(self.old[carried].args[0]);
            self.set(carried, if self.is_invariant(carried) { initial } else { self.new.carried(initial) });
        }
        new
    }

    pub fn is_invariant(&self, carried: Value) -> bool {
        let args = &self.old[carried].args;
        args[1] == carried || args[1] == args[0]
    }

    /// Closes the copy of the loop that the instruction `value` runs.
    pub fn close_loop(&mut self, value: Value) {
        let args = &self.old[value].args;
        self.close_loop_with(value, self.get(args[1]), args.get(2).map(|&repeats| self.get(repeats)));
    }

    pub fn close_loop_with(&mut self, value: Value, again: Expr, repeats: Option<Expr>) {
        let Op::Loop(id) = self.old[value].op else { panic!("{value} is no loop") };
        for carried in self.carried(id).into_iter().filter(|&carried| !self.is_invariant(carried)) {
            self.new.set_next(self.get(carried), self.get(self.old[carried].args[1]));
        }
        self.guard = self.outer_guards.pop().expect("a loop is open");
        let new = self.new.close_loop(self.predicate(value), again, repeats);
        self.new.kernel_mut().insts[new].origin = self.old[value].origin;
    }
}
