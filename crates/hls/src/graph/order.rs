//! Turns dependences into edges. One that crosses a loop's boundary leaves with the last token of a run, and enters
//! with the first.

use super::build::GraphBuilder;
use super::implied::{self, Wait};
use super::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_opt::dependence::{Dependence, common_loops};
use std::collections::BTreeMap;

/// No pipeline holds more iterations than this.
const MAX_DISTANCE: u32 = 1024;

struct Orderer<'g, 'f> {
    builder: &'g GraphBuilder<'f>,
    gates: FxHashMap<(Value, Scope), Value>,
    forwarded: FxHashMap<Value, Vec<Value>>,
    checked: FxHashMap<Value, Vec<Value>>,
    /// What must be in order, and whether only for the sake of a port.
    wanted: Vec<(Dependence, bool)>,
    /// The arguments that `make_strict` has had.
    strict: FxHashSet<(Value, Scope, bool)>,
}

impl GraphBuilder<'_> {
    pub(super) fn order_accesses(&self) {
        let mut orderer = Orderer {
            builder: self,
            gates: FxHashMap::default(),
            forwarded: FxHashMap::default(),
            checked: FxHashMap::default(),
            wanted: Vec::new(),
            strict: FxHashSet::default(),
        };
        self.facts.dependences.iter().for_each(|&dependence| orderer.dependence(dependence));
        for (_, accesses) in
            self.facts.accesses.iter().filter(|(memory, _)| !self.facts.kernel.memories[*memory].is_global())
        {
            orderer.share_ports(accesses);
        }
        for (from, to, takes_turns) in self.strict_pairs() {
            orderer.wanted.push((Dependence { from, to, carrier: None, unless_distinct: false }, false));
            if takes_turns {
                orderer.hand_back(from, to);
            }
        }
        orderer.connect_all();
        self.facts.kernel.all_loops().into_iter().for_each(|id| orderer.limit_concurrency(id));
    }
}

/// Each pair, in order, whose places differ.
fn pairs_apart(accesses: &[Value], place: impl Fn(Value) -> Scope) -> Vec<(Value, Value)> {
    let (runs, mut pairs) = (Vec::from_iter(accesses.chunk_by(|&a, &b| place(a) == place(b))), Vec::new());
    for (at, later) in runs.iter().enumerate() {
        let earlier = runs[..at].iter().filter(|earlier| place(earlier[0]) != place(later[0]));
        let earlier: Vec<Value> = earlier.copied().flatten().copied().collect();
        pairs.extend(later.iter().flat_map(|&to| earlier.iter().map(move |&from| (from, to))));
    }
    pairs
}

impl Orderer<'_, '_> {
    fn site(&self, access: Value) -> Value {
        self.builder.sites.borrow()[&access]
    }

    fn dependence(&mut self, mut dependence: Dependence) {
        let (builder, Dependence { from, to, .. }) = (self.builder, dependence);
        let (facts, kernel) = (builder.facts, &builder.facts.kernel);
        if self.site(from) == self.site(to) {
            // One unit keeps its own accesses in order.
            return;
        }
        if let Some(id) =
            kernel[from].scope.filter(|_| kernel[from].scope == kernel[to].scope && facts.is_on_chip(from))
        {
            let strategy = builder.strategies[id];
            let crosses_runs = dependence.carrier.is_some_and(|(carrier, _)| carrier != id);
            if crosses_runs && !strategy.drains && !strategy.is_ring {
                // The loop's tokens are one stream, run after run, so the dependence is a distance in that stream.
                let known = facts.trips(id).zip(facts.lags.get(&(from, to)));
                let distance = known.map_or(1, |(trips, lag)| {
                    (trips.min(MAX_DISTANCE.into()) as i64 + lag).clamp(1, MAX_DISTANCE.into())
                });
                dependence.carrier = Some((id, distance as u32));
            }
            let is_forwarded = !kernel[to].is_store()
                && self.forwarded.entry(to).or_insert_with(|| builder.forwarded_stores(to)).contains(&from);
            let is_checked = !kernel[to].is_store()
                && self.checked.entry(to).or_insert_with(|| builder.checked_stores(to)).contains(&from);
            match &mut dependence.carrier {
                Some((carrier, distance)) if is_checked && *carrier == id => {
                    *distance = (*distance).max(super::collide::WINDOW + 1)
                }
                None if is_forwarded => return,
                Some((carrier, distance))
                    if is_forwarded
                        && *carrier == id
                        && (!crosses_runs || builder.history_lasts(id, facts.memory_of(to))) =>
                {
                    *distance = (*distance).max(strategy.forwards + 1);
                }
                _ => {}
            }
        }
        self.wanted.push((dependence, false));
    }

    /// Has `first` wait for the `second` of the iteration before.
    fn hand_back(&mut self, first: Value, second: Value) {
        let carrier = common_loops(&self.builder.facts.kernel, first, second).next().map(|id| (id, 1));
        let back = Dependence { from: second, to: first, carrier, unless_distinct: false };
        self.wanted.extend(carrier.map(|_| (back, true)));
    }

    /// Lets an iteration start only once all effects and variables of an earlier one are complete, where a pragma asks.
    fn limit_concurrency(&self, id: LoopId) {
        let (builder, kernel) = (self.builder, &self.builder.facts.kernel);
        let Some((pragma, distance)) = crate::pragmas::concurrency(&kernel.loops[id]) else { return };
        let Some(head) = builder.control(id).head else { return };
        let sites = kernel.walk(Some(id)).into_iter().filter(|value| builder.sites.borrow().contains_key(value));
        let mut ends: Vec<Value> = sites.map(|site| self.completion(site, Some(id))).collect();
        let graph = &mut *builder.graph.borrow_mut();
        ends.extend(
            graph
                .nodes
                .values()
                .filter(|node| node.scope == Some(id) && matches!(node.kind, Kind::Update(_)))
                .map(|update| update.args[0]),
        );
        let lines = [pragma.pos; 2];
        let carry = |from: Value| Carry {
            from,
            to: head,
            distance: distance.min(MAX_DISTANCE),
            resource: Resource::Loop,
            lines,
            unless_distinct: false,
            is_for_port: false,
        };
        let carries: Vec<Carry> =
            ends.into_iter().filter(|&end| graph.nodes[end].scope == Some(id)).map(carry).collect();
        graph.carries.extend(carries);
    }

    /// All writes to a RAM share one port, and loops outside all others share its read ports, so they take turns.
    fn share_ports(&mut self, accesses: &[Value]) {
        let kernel = &self.builder.facts.kernel;
        let (writes, reads): (Vec<Value>, Vec<Value>) = accesses.iter().partition(|&&access| kernel[access].is_store());
        let mut bodies = BTreeMap::<Scope, Vec<Value>>::new();
        writes.iter().for_each(|&write| bodies.entry(kernel[write].scope).or_default().push(self.site(write)));
        self.builder.graph.borrow_mut().port_turns.extend(bodies.into_values());
        let nest = |access: Value| kernel.enclosing(kernel[access].scope).last();
        let in_order = |(from, to)| (Dependence { from, to, carrier: None, unless_distinct: false }, true);
        for (from, to) in pairs_apart(&writes, |write| kernel[write].scope) {
            self.wanted.push(in_order((from, to)));
            self.hand_back(from, to);
        }
        if !writes.is_empty() {
            self.wanted.extend(pairs_apart(&reads, nest).into_iter().map(in_order));
        }
    }

    fn connect_all(&mut self) {
        let (kernel, wanted) = (&self.builder.facts.kernel, std::mem::take(&mut self.wanted));
        let scope = |Dependence { from, to, carrier, .. }| {
            carrier.map(|(id, _)| id).or_else(|| common_loops(kernel, from, to).next())
        };
        let wait = |&(dependence, _): &(Dependence, bool)| Wait {
            from: self.site(dependence.from),
            to: self.site(dependence.to),
            depth: kernel.enclosing(scope(dependence)).count(),
            distance: dependence.carrier.map_or(0, |(_, distance)| distance.min(MAX_DISTANCE)),
            is_optional: dependence.unless_distinct && dependence.carrier.is_some(),
        };
        let needed = implied::needed(&wanted.iter().map(wait).collect::<Vec<_>>());
        for ((dependence, is_for_port), is_needed) in wanted.into_iter().zip(needed) {
            self.keep_fresh(dependence, scope(dependence));
            if is_needed {
                self.connect(dependence, scope(dependence), is_for_port);
            }
        }
    }

    /// Keeps the units of global accesses from serving them out of their own buffers.
    fn keep_fresh(&mut self, Dependence { from, to, unless_distinct, .. }: Dependence, scope: Scope) {
        let (builder, kernel) = (self.builder, &self.builder.facts.kernel);
        let mut is_new = |value: Value, is_store: bool| {
            kernel[value].is_store() == is_store
                && builder.facts.group_of.contains_key(&value)
                && self.strict.insert((value, scope, unless_distinct))
        };
        // What a load waits for may have changed memory: a store, or a channel call with a fence after it.
        let (is_store, is_load) = (is_new(from, true), scope.is_some() && is_new(to, false));
        if is_store {
            self.make_strict(from, scope, unless_distinct, |id| builder.last(id));
        }
        if is_load {
            self.make_strict(to, scope, unless_distinct, |id| builder.first(id));
        }
    }

    fn connect(&mut self, dependence: Dependence, scope: Scope, is_for_port: bool) {
        let (builder, Dependence { from, to, carrier, unless_distinct }) = (self.builder, dependence);
        let kernel = &builder.facts.kernel;
        let (source, sink) = (self.completion(from, scope), self.entry(to, scope));
        match carrier {
            None => builder.order(source, sink),
            Some((_, distance)) => builder.graph.borrow_mut().carries.push(Carry {
                from: source,
                to: sink,
                distance: distance.min(MAX_DISTANCE),
                resource: kernel[from].channel_call().map_or_else(
                    || Resource::Memory(builder.facts.memory_of(from)),
                    |call| Resource::Channel(call.channel),
                ),
                lines: [kernel[from].pos, kernel[to].pos],
                unless_distinct,
                is_for_port,
            }),
        }
    }

    /// Makes a request strict for every token or, if the dependence is outside its loop, for one at the `boundary`.
    fn make_strict<'g>(
        &'g self,
        access: Value,
        scope: Scope,
        unless_distinct: bool,
        boundary: impl Fn(LoopId) -> Expr<'g>,
    ) {
        let (builder, request) = (self.builder, self.site(access));
        let own = builder.facts.kernel[access].scope;
        builder.within(own, || {
            let before = builder.expr(builder.graph.borrow()[request].args[1]);
            // In a ring, runs interleave; and an exit that waits for memory may wait for this very access.
            let is_counted = |id: &LoopId| builder.control(*id).count.is_some();
            let mut strict = own.filter(|_| own != scope).filter(is_counted).map_or(builder.flag(true), boundary);
            if unless_distinct {
                strict = strict & !builder.input(Input::Distinct, 1);
            }
            let strict = (before | strict).value;
            builder.graph.borrow_mut().nodes[request].args[1] = strict;
        });
    }

    /// The node of `scope` that acts once the access is complete.
    fn completion(&self, access: Value, scope: Scope) -> Value {
        let (builder, kernel) = (self.builder, &self.builder.facts.kernel);
        let done = match (builder.facts.group_of.get(&access), builder.facts.site_of.get(&access)) {
            (Some(&unit), _) => builder.reply(unit).value,
            (_, Some(&site)) => builder.answer(site).value,
            _ => self.site(access),
        };
        kernel
            .enclosing(kernel[access].scope)
            .take_while(|&id| Some(id) != scope)
            .fold(done, |node, id| builder.leave(id, node, 0).value)
    }

    /// The node of `scope` that the access waits for.
    fn entry(&mut self, access: Value, scope: Scope) -> Value {
        let (builder, kernel, site) = (self.builder, &self.builder.facts.kernel, self.site(access));
        let Some(outermost) = kernel.enclosing(kernel[access].scope).take_while(|&id| Some(id) != scope).last() else {
            return site;
        };
        if scope.is_none() {
            return builder.loop_nodes.borrow()[&outermost];
        }
        *self.gates.entry((site, scope)).or_insert_with(|| {
            let gate = builder.within(scope, || builder.add(Kind::Gate, &[], 0)).value;
            builder.order(builder.within(kernel[access].scope, || builder.reach(gate, false)).value, site);
            gate
        })
    }
}
