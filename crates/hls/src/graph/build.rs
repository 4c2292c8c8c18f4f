//! Builds the dataflow graph from the IR.

use super::*;
use crate::facts::Facts;

use std::cell::{Cell, RefCell};

/// The places in a ring's reorder buffer, as a power of two. A ticket has one more bit, for the lap.
pub const TICKET_BITS: u32 = 8;

pub fn build(facts: &Facts, strategies: &Strategies) -> Dataflow {
    let builder = GraphBuilder {
        facts,
        strategies,
        graph: RefCell::default(),
        shared: RefCell::default(),
        node_of: RefCell::default(),
        active: RefCell::default(),
        alive: RefCell::default(),
        histories: RefCell::default(),
        recent_indices: RefCell::default(),
        shifted: RefCell::default(),
        kept: RefCell::default(),
        replies: RefCell::default(),
        sites: RefCell::default(),
        loop_nodes: RefCell::default(),
        may_take: RefCell::default(),
        scope: Cell::new(None),
        pos: Cell::new(facts.kernel.signature.pos),
    };
    builder.body(None);
    builder.order_accesses();
    builder.rank_calls();
    builder.graph.into_inner()
}

pub(super) struct GraphBuilder<'f> {
    pub facts: &'f Facts,
    pub strategies: &'f Strategies,
    pub graph: RefCell<Dataflow>,
    shared: RefCell<FxHashMap<(Scope, Kind, Args, u32), Value>>,
    node_of: RefCell<SecondaryMap<Value, Option<Value>>>,
    /// Whether each loop's run is a real one. A loop that is skipped still passes one token, which does nothing.
    pub active: RefCell<SecondaryMap<LoopId, Option<Value>>>,
    /// For a loop that runs ahead, whether the iteration is before the exit of a real run.
    pub alive: RefCell<SecondaryMap<LoopId, Option<Value>>>,
    /// For each store that is forwarded, its operands in earlier iterations, the latest first.
    pub histories: RefCell<FxHashMap<Value, Vec<[Value; 3]>>>,
    /// For each store that reads are checked against, its index in earlier iterations, the latest first.
    pub recent_indices: RefCell<FxHashMap<Value, Vec<Value>>>,
    /// Each carried value as its own register has it.
    pub shifted: RefCell<FxHashMap<Value, Value>>,
    /// For the next value of each variable that an inner loop keeps, that loop and its node.
    pub kept: RefCell<FxHashMap<Value, (LoopId, Value)>>,
    pub replies: RefCell<FxHashMap<usize, Value>>,
    /// The node that makes each access or channel call.
    pub sites: RefCell<FxHashMap<Value, Value>>,
    pub loop_nodes: RefCell<FxHashMap<LoopId, Value>>,
    /// Whether each body has one channel site with an answer, and no fence.
    pub may_take: RefCell<FxHashMap<Scope, bool>>,
    scope: Cell<Scope>,
    pos: Cell<Pos>,
}

impl GraphBuilder<'_> {
    pub fn within<T>(&self, scope: Scope, build: impl FnOnce() -> T) -> T {
        let outer = self.scope.replace(scope);
        let built = build();
        self.scope.set(outer);
        built
    }

    pub fn add(&self, kind: Kind, args: &[Expr], width: u32) -> Expr<'_> {
        self.expr(self.push(kind, args.iter().map(|arg| arg.value).collect(), width, self.scope.get()))
    }

    fn push(&self, kind: Kind, args: Args, width: u32, scope: Scope) -> Value {
        let graph = &mut *self.graph.borrow_mut();
        if let Kind::Request(_) | Kind::Reply(_) | Kind::Audit(_) | Kind::Answer(_) = kind {
            graph.of_kind.insert(kind.clone(), graph.nodes.next_key());
        }
        graph.nodes.push(Node { kind, args, after: Vec::new(), width, scope, pos: self.pos.get(), name: None })
    }

    pub fn share(&self, scope: Scope, kind: Kind, args: Args, width: u32) -> Value {
        let mut shared = self.shared.borrow_mut();
        *shared
            .entry((scope, kind, args, width))
            .or_insert_with_key(|(_, kind, args, _)| self.push(kind.clone(), args.clone(), width, scope))
    }

    pub fn input(&self, input: Input, width: u32) -> Expr<'_> {
        self.expr(self.share(None, Kind::Input(input), Args::new(), width))
    }

    pub fn order(&self, earlier: Value, later: Value) {
        let after = &mut self.graph.borrow_mut().nodes[later].after;
        if earlier != later && !after.contains(&earlier) {
            after.push(earlier);
        }
    }

    pub fn control(&self, id: LoopId) -> Control {
        self.graph.borrow().controls[id]
    }

    pub fn first(&self, id: LoopId) -> Expr<'_> {
        self.expr(self.control(id).first.expect("the loop has begun"))
    }

    pub fn last(&self, id: LoopId) -> Expr<'_> {
        self.expr(self.control(id).last.expect("the loop's exit is built"))
    }

    /// The node of a value of the IR, as seen from the current scope.
    pub fn value(&self, value: Value) -> Expr<'_> {
        self.reach(self.at_home(value).value, true)
    }

    pub fn define(&self, value: Value, node: Expr) {
        self.node_of.borrow_mut()[value] = Some(node.value);
    }

    pub fn at_home(&self, value: Value) -> Expr<'_> {
        let known = self.node_of.borrow()[value];
        known.map_or_else(
            || self.within(self.facts.kernel[value].scope, || self.translate(value)),
            |node| self.expr(node),
        )
    }

    /// Brings a node of an enclosing scope into the current one. Unless it is `lasting`, only first tokens may use it.
    pub fn reach(&self, node: Value, lasting: bool) -> Expr<'_> {
        let Node { args, width, scope: home, name, .. } = self.graph.borrow()[node].clone();
        let Some(id) = self.scope.get().filter(|&id| home.is_some_and(|home| home != id)) else {
            return self.expr(node);
        };
        if let Some(operator) = self.transparent_operator(node) {
            return Expr::apply(operator, &args.iter().map(|&arg| self.reach(arg, lasting)).collect::<Vec<_>>(), width);
        }
        let source = self.within(self.facts.kernel.loops[id].parent, || self.reach(node, true));
        let import = self.expr(self.share(Some(id), Kind::Import(source.value), Args::new(), width));
        self.graph.borrow_mut().nodes[import.value].name = name;
        if self.strategies[id].is_ring && lasting && width > 0 { self.circulate(import, id) } else { import }
    }

    fn transparent_operator(&self, node: Value) -> Option<Operator> {
        let graph = self.graph.borrow();
        if let Kind::Pure(operator) = graph[node].kind { graph.is_transparent(node).then_some(operator) } else { None }
    }

    /// Has each token of a ring carry what its run's first was given.
    fn circulate<'g>(&'g self, given: Expr<'g>, id: LoopId) -> Expr<'g> {
        let key = (Some(id), Kind::Update(given.value), Args::new(), 0);
        if let Some(&known) = self.shared.borrow().get(&key) {
            return self.expr(known);
        }
        let state = self.add(Kind::State(None), &[], given.width());
        let value = self.first(id).select(given, state);
        self.update(state, value);
        self.shared.borrow_mut().insert(key, value.value);
        value
    }

    pub fn update(&self, state: Expr, next: Expr) -> Value {
        let update = self.add(Kind::Update(state.value), &[next], 0).value;
        self.order(state.value, update);
        self.graph.borrow_mut().update_of[state.value] = Some(update);
        update
    }

    /// A new `State`, and the value that is `initial` in the first iteration of each run and else that state.
    pub fn carried<'g>(&'g self, initial: Expr<'g>, id: LoopId, lasts_for_launch: bool) -> (Expr<'g>, Expr<'g>) {
        let reset = initial.as_constant().filter(|_| lasts_for_launch);
        let state = self.add(Kind::State(reset.clone()), &[], initial.width());
        (state, if reset.is_some() { state } else { self.first(id).select(initial, state) })
    }

    pub fn predicate(&self, value: Value) -> Expr<'_> {
        let active = self.scope.get().and_then(|id| self.alive.borrow()[id].or(self.active.borrow()[id]));
        self.value(self.facts.kernel[value].args[0]) & active.map_or(self.flag(true), |active| self.reach(active, true))
    }

    fn body(&self, scope: Scope) {
        let kernel = &self.facts.kernel;
        self.within(scope, || kernel.body_of(scope).iter().for_each(|&value| _ = self.at_home(value)));
    }

    fn translate(&self, value: Value) -> Expr<'_> {
        let inst = &self.facts.kernel[value];
        let outer = self.pos.replace(inst.pos);
        let kept = self.kept.borrow().get(&value).copied();
        let node = match inst.op {
            Op::Pure(_) | Op::Result(_) if kept.is_some() => {
                kept.map_or(self.flag(true), |(id, node)| self.export(id, node))
            }
            Op::Const(ref bits) => self.constant(bits.clone(), inst.width),
            Op::Input(input) => self.input(input, inst.width),
            Op::Pure(operator) => {
                Expr::apply(operator, &inst.args.iter().map(|&arg| self.value(arg)).collect::<Vec<_>>(), inst.width)
            }
            Op::Load(_) | Op::Store(_) if !self.facts.is_on_chip(value) => self.global_access(value),
            Op::Load(access) => {
                let index = self.index(value);
                let read = self.add(Kind::Read(access.memory), &[index], inst.width);
                self.sites.borrow_mut().insert(value, read.value);
                self.name(read, Some(&self.facts.kernel.memories[access.memory].name.as_str().into()));
                self.check_collisions(value, index, read);
                self.forward_stores(value, index, read)
            }
            Op::Store(access) => {
                let write = self.add(Kind::Write(access.memory), &self.store_operands(value), 0);
                self.sites.borrow_mut().insert(value, write.value);
                write
            }
            Op::Loop(id) => self.inner_loop(id),
            Op::Receive(_) | Op::Send(_) => self.channel_call(value),
            Op::Result(id) => self.export(id, self.within(Some(id), || self.final_value(inst.args[0])).value),
            Op::Declare(_) | Op::Barrier | Op::Fence { .. } => self.flag(true),
            Op::Carried | Op::WorkId(..) | Op::ComputeId(_) => {
                unreachable!("{:?} is not built on demand", inst.op)
            }
        };
        self.name(node, inst.name.as_ref());
        self.define(value, node);
        self.pos.set(outer);
        node
    }

    pub fn name(&self, node: Expr, name: Option<&Arc<str>>) {
        let slot = &mut self.graph.borrow_mut().nodes[node.value].name;
        *slot = slot.take().or(name.cloned());
    }

    /// The word of its RAM that an access goes to.
    fn index(&self, access: Value) -> Expr<'_> {
        let kernel = &self.facts.kernel;
        let word = kernel.access_bytes(access);
        let words = (kernel.memories[self.facts.memory_of(access)].bytes / word).max(1);
        let (offset, bits) = (self.at_home(kernel[access].args[1]), bits_for(u64::from(words) - 1));
        self.reach(self.within(kernel[kernel[access].args[1]].scope, || offset.slice(word.ilog2(), bits)).value, true)
    }

    pub fn store_operands(&self, store: Value) -> [Expr<'_>; 3] {
        [self.predicate(store), self.index(store), self.value(self.facts.kernel[store].args[2])]
    }

    fn global_access(&self, value: Value) -> Expr<'_> {
        let (kernel, unit) = (&self.facts.kernel, self.facts.group_of[&value]);
        let group = &self.facts.groups[unit];
        if group.leader().access == value {
            let offset = self.value(kernel[value].args[1]).plus(-group.leader().offset);
            let predicates = self.request_predicates(unit, offset).into_iter();
            let data = group.lanes.iter().filter_map(|lane| Some(self.value(*kernel[lane.access].args.get(2)?)));
            // A dependence makes the request strict, later.
            let args: Vec<_> = [offset, self.flag(false)].into_iter().chain(predicates).chain(data).collect();
            let request = self.add(Kind::Request(unit), &args, 0).value;
            self.sites.borrow_mut().extend(group.lanes.iter().map(|lane| (lane.access, request)));
        }
        match group.lanes.iter().find(|lane| lane.access == value) {
            Some(lane) if !group.is_store => {
                let data = self.reply(unit).slice(lane.offset as u32 * 8, lane.bytes * 8);
                self.name(
                    data,
                    kernel[value].name.as_ref().or(Some(&kernel.memories[group.memory].name.as_str().into())),
                );
                data
            }
            _ => self.flag(true),
        }
    }

    pub fn reply(&self, unit: usize) -> Expr<'_> {
        let group = &self.facts.groups[unit];
        let request = self.sites.borrow()[&group.leader().access];
        let make = || {
            let Node { scope, pos, .. } = self.graph.borrow()[request];
            let reply =
                self.push(Kind::Reply(unit), Args::new(), if group.is_store { 0 } else { group.bytes * 8 }, scope);
            self.graph.borrow_mut().nodes[reply].pos = pos;
            self.order(request, reply);
            reply
        };
        self.expr(*self.replies.borrow_mut().entry(unit).or_insert_with(make))
    }

    /// What a node of the loop is for its last token, in the scope around the loop.
    pub fn export(&self, id: LoopId, node: Value) -> Expr<'_> {
        let Node { args, width, scope, name, .. } = self.graph.borrow()[node].clone();
        if scope != Some(id) {
            return self.expr(node);
        }
        if let Some(operator) = self.transparent_operator(node) {
            return Expr::apply(operator, &args.iter().map(|&arg| self.export(id, arg)).collect::<Vec<_>>(), width);
        }
        let export = self.leave(id, node, width);
        self.name(export, name.as_ref());
        export
    }

    /// With a width of zero, only the fact that the node has acted leaves the loop.
    pub fn leave(&self, id: LoopId, node: Value, width: u32) -> Expr<'_> {
        let leave = self.share(Some(id), Kind::Leave, Args::from_slice(&[self.last(id).value, node]), 0);
        let export = self.share(self.facts.kernel.loops[id].parent, Kind::Export(leave), Args::new(), width);
        self.order(self.loop_nodes.borrow()[&id], export);
        self.expr(export)
    }

    fn inner_loop(&self, id: LoopId) -> Expr<'_> {
        let (kernel, is_ring) = (&self.facts.kernel, self.strategies[id].is_ring);
        let inst = kernel.loop_inst(id);
        let active = self.predicate(inst);
        self.active.borrow_mut()[id] = Some(active.value);
        let repeats = kernel.repeats(id).filter(|_| !is_ring).map(|repeats| self.value(repeats));
        // The extra bit goes negative for the last iteration.
        let count = repeats.map(|repeats| repeats.resize(repeats.width() + 1).when(active).plus(-1));
        let loop_node = self.add(Kind::Loop(id), &[], 0);
        self.loop_nodes.borrow_mut().insert(id, loop_node.value);
        self.within(Some(id), || {
            let count = count.map(|count| self.reach(count.value, false));
            let head = self.add(Kind::Head, &Vec::from_iter(count), 0).value;
            let first = self.add(Kind::First, &[], 1).value;
            let last = count.map(|_| self.add(Kind::Last, &[], 1).value);
            self.graph.borrow_mut().controls[id] = Control {
                head: Some(head),
                first: Some(first),
                last,
                count: count.map(|count| count.value),
                ..Control::default()
            };
            let body = kernel.loops[id].body.iter().copied();
            let is_work = |value: &Value| !matches!(kernel[*value].op, Op::Carried);
            let read: std::collections::BTreeSet<Value> = kernel
                .walk(Some(id))
                .into_iter()
                .filter(|_| self.strategies[id].spreads)
                .filter(is_work)
                .flat_map(|value| kernel[value].args.clone())
                .collect();
            let begin = |value: Value| {
                self.pos.set(kernel[value].pos);
                self.begin_variable(value, read.contains(&value))
            };
            let variables: Vec<_> = body.filter(|value| !is_work(value)).map(begin).collect();
            self.pos.set(kernel.loops[id].pos);
            let alive = self.strategies[id].runs_ahead.then(|| self.begin_guessing(id));
            let active = alive.map_or(active, |(_, alive)| alive);
            self.body(Some(id));
            variables.into_iter().for_each(|variable| self.end_variable(variable, active));
            self.remember_stores(id);
            self.remember_indices(id);
            if count.is_none() {
                let goes_on = self.value(kernel[inst].args[1]) & self.reach(active.value, true);
                let last = alive.map_or(!goes_on, |(state, _)| self.end_guessing(id, state, goes_on));
                let exit = (!is_ring && last.as_u64() != Some(0)).then(|| self.add(Kind::Exit, &[last], 0).value);
                let ticket = is_ring.then(|| self.circulate(self.add(Kind::Ticket, &[], TICKET_BITS + 1), id).value);
                let control = &mut self.graph.borrow_mut().controls[id];
                (control.last, control.exit, control.ticket) = (Some(last.value), exit, ticket);
            }
        });
        loop_node
    }
}

impl Graph for GraphBuilder<'_> {
    fn width(&self, value: Value) -> u32 {
        self.graph.borrow()[value].width
    }

    fn as_constant(&self, value: Value) -> Option<BigUint> {
        self.graph.borrow().constant(value).cloned()
    }

    fn as_operation(&self, value: Value) -> Option<(Operator, Args)> {
        let graph = self.graph.borrow();
        let is_visible =
            graph[value].scope == self.scope.get() || graph[value].scope.is_none() && graph.is_transparent(value);
        if let Kind::Pure(operator) = graph[value].kind {
            is_visible.then(|| (operator, graph[value].args.clone()))
        } else {
            None
        }
    }

    fn add_constant(&self, bits: BigUint, width: u32) -> Value {
        self.share(None, Kind::Const(bits), Args::new(), width)
    }

    fn add_operation(&self, operator: Operator, args: Args, width: u32) -> Value {
        let is_launch_constant = args.iter().all(|&arg| self.graph.borrow()[arg].scope.is_none());
        self.share(self.scope.get().filter(|_| !is_launch_constant), Kind::Pure(operator), args, width)
    }
}
