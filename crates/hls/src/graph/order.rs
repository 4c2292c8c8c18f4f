//! Turns dependences into edges. One that crosses a loop's boundary leaves with the last token of a run, and enters
//! with the first.

use super::build::GraphBuilder;
use super::*;
use rustc_hash::FxHashMap;
use sluice_opt::dependence::{Dependence, common_loops};

/// No pipeline holds more iterations than this.
const MAX_DISTANCE: u32 = 1024;

struct Orderer<'g, 'f> {
    builder: &'g GraphBuilder<'f>,
    gates: FxHashMap<(Value, Scope), Value>,
    forwarded: FxHashMap<Value, Vec<Value>>,
    checked: FxHashMap<Value, Vec<Value>>,
}

impl GraphBuilder<'_> {
    pub(super) fn order_accesses(&self) {
        let mut orderer = Orderer {
            builder: self,
            gates: FxHashMap::default(),
            forwarded: FxHashMap::default(),
            checked: FxHashMap::default(),
        };
        self.facts.dependences.iter().for_each(|&dependence| orderer.dependence(dependence));
        for (_, accesses) in
            self.facts.accesses.iter().filter(|(memory, _)| !self.facts.kernel.memories[*memory].is_global())
        {
            orderer.share_ports(accesses);
        }
        self.facts.kernel.all_loops().into_iter().for_each(|id| orderer.limit_concurrency(id));
        for (from, to, takes_turns) in self.strict_pairs() {
            let forward = Dependence { from, to, carrier: None, unless_distinct: false };
            orderer.connect(forward, false);
            if let Some(&id) = common_loops(&self.facts.kernel, from, to).first().filter(|_| takes_turns) {
                orderer.connect(Dependence { from: to, to: from, carrier: Some((id, 1)), ..forward }, true);
            }
        }
    }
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
        self.connect(dependence, false);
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
        let is_written = accesses.iter().any(|&access| kernel[access].is_store());
        let nest = |access: Value| kernel.enclosing(kernel[access].scope).last();
        for (at, &to) in accesses.iter().enumerate().filter(|_| is_written) {
            for &from in &accesses[..at] {
                let forward = Dependence { from, to, carrier: None, unless_distinct: false };
                if kernel[from].is_store() && kernel[to].is_store() {
                    if kernel[from].scope == kernel[to].scope {
                        self.builder.graph.borrow_mut().port_turns.push((self.site(from), self.site(to)));
                    } else {
                        self.connect(forward, true);
                    }
                    if let Some(&id) = common_loops(kernel, from, to).first() {
                        self.connect(Dependence { from: to, to: from, carrier: Some((id, 1)), ..forward }, true);
                    }
                } else if !kernel[from].is_store() && !kernel[to].is_store() && nest(from) != nest(to) {
                    self.connect(forward, true);
                }
            }
        }
    }

    fn connect(&mut self, dependence: Dependence, is_for_port: bool) {
        let (builder, Dependence { from, to, carrier, unless_distinct }) = (self.builder, dependence);
        let kernel = &builder.facts.kernel;
        let scope = carrier.map(|(id, _)| id).or(common_loops(kernel, from, to).first().copied());
        let is_global = |value: Value, is_store: bool| {
            builder.facts.group_of.contains_key(&value) && kernel[value].is_store() == is_store
        };
        if is_global(from, true) {
            self.make_strict(from, scope, unless_distinct, |id| builder.last(id));
        }
        // What a load waits for may have changed memory: a store, or a channel call with a fence after it.
        if is_global(to, false) && scope.is_some() {
            self.make_strict(to, scope, unless_distinct, |id| builder.first(id));
        }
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
