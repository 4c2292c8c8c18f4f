//! Store forwarding: a read of RAM takes its value from a recent store to the same word, so it need not wait for one.

use super::build::GraphBuilder;
use sluice_ir::*;

impl GraphBuilder<'_> {
    /// The [feeders](crate::facts::Facts::feeders) of a load, if it depends on any.
    pub fn stores_feeding(&self, load: Value) -> Vec<Value> {
        let key = (self.facts.memory_of(load), self.facts.kernel[load].scope);
        self.facts.feeders.get(&key).filter(|_| self.facts.fed_in_body.contains(&load)).cloned().unwrap_or_default()
    }

    /// The stores that a load takes forwarded values from.
    pub fn forwarded_stores(&self, load: Value) -> Vec<Value> {
        let is_forwarded = self.facts.kernel[load].scope.is_some_and(|id| self.strategies[id].forwards > 0)
            && self.facts.is_on_chip(load);
        if is_forwarded { self.stores_feeding(load) } else { Vec::new() }
    }

    /// Whether what a loop stored stays true between its runs, because nothing else in its nest writes the memory.
    pub fn history_lasts(&self, id: LoopId, memory: MemoryId) -> bool {
        let kernel = &self.facts.kernel;
        let nest = kernel.enclosing(Some(id)).last().unwrap_or(id);
        self.facts.accesses[memory].iter().all(|&other| {
            !kernel[other].is_store() || kernel[other].scope == Some(id) || !kernel.is_inside(other, nest)
        })
    }

    pub fn forward_stores<'g>(&'g self, load: Value, index: Expr<'g>, read: Expr<'g>) -> Expr<'g> {
        let stores = self.forwarded_stores(load);
        let Some(id) = self.facts.kernel[load].scope.filter(|_| !stores.is_empty()) else { return read };
        let lasts = self.history_lasts(id, self.facts.memory_of(load));
        let mut oldest_first = Vec::new();
        for age in (0..self.strategies[id].forwards as usize).rev() {
            for &store in &stores {
                let states = || {
                    (0..self.strategies[id].forwards).map(|_| self.new_history(index.width(), read.width())).collect()
                };
                let [happened, place, data] =
                    self.histories.borrow_mut().entry(store).or_insert_with(states)[age].map(|state| self.expr(state));
                oldest_first.push([if lasts { happened } else { happened & !self.first(id) }, place, data]);
            }
        }
        oldest_first.extend(stores.iter().filter(|&&store| store < load).map(|&store| self.store_operands(store)));
        oldest_first
            .into_iter()
            .fold(read, |older, [happened, place, data]| (happened & place.equals(index)).select(data, older))
    }

    fn new_history(&self, index_bits: u32, data_bits: u32) -> [Value; 3] {
        [(Some(BigUint::ZERO), 1), (None, index_bits), (None, data_bits)]
            .map(|(reset, width)| self.add(super::Kind::State(reset), &[], width).value)
    }

    /// Shifts each forwarded store of the loop into its history.
    pub fn remember_stores(&self, id: LoopId) {
        for &store in &self.facts.kernel.loops[id].body {
            let Some(history) = self.histories.borrow().get(&store).cloned() else { continue };
            let mut newer = self.store_operands(store);
            for states in history.into_iter().map(|states| states.map(|state| self.expr(state))) {
                states.iter().zip(newer).for_each(|(&state, next)| _ = self.update(state, next));
                self.graph.borrow_mut().lasting.extend(states.map(|state| state.value));
                newer = states;
                if !self.history_lasts(id, self.facts.memory_of(store)) {
                    newer[0] = newer[0] & !self.first(id);
                }
            }
        }
    }
}
