//! Channel calls in the graph, and the order that they keep.
//!
//! Calls on different channels may overtake one another, but none waits for one that is later in the source: an island
//! that takes a call's answer comes after every island that makes an earlier call. So whatever finishes in source order
//! finishes here. Calls complete strictly in order across a fence, on one channel, and outside all loops.

use super::build::GraphBuilder;
use super::*;
use crate::sites::{Site, uses_channels};
use std::collections::BTreeMap;

impl GraphBuilder<'_> {
    pub(super) fn channel_call(&self, value: Value) -> Expr<'_> {
        let (kernel, index) = (&self.facts.kernel, self.facts.site_of[&value]);
        let site = &self.facts.sites[index];
        if site.leader() == value {
            let predicates = site.calls.iter().map(|&call| self.predicate(call));
            let args: Vec<_> = predicates
                .chain(site.calls.iter().filter_map(|&call| Some(self.value(*kernel[call].args.get(2)?))))
                .collect();
            let is_fixed = self.graph.borrow()[args[0].value].scope.is_none() && kernel[value].scope.is_some();
            let node = if is_fixed && self.is_only_receive(index) {
                self.add(Kind::Take(index), &args, kernel[value].width)
            } else if self.is_only_poll(index) {
                self.add(Kind::Poll(index), &args, kernel[value].width)
            } else {
                self.add(Kind::Call(index), &args, 0)
            };
            self.sites.borrow_mut().extend(site.calls.iter().map(|&call| (call, node.value)));
        }
        let (lane, width) =
            (site.calls.iter().position(|&call| call == value).unwrap_or(0) as u32, kernel[value].width);
        if width == 0 { self.flag(true) } else { self.answer(index).slice(lane * width, width) }
    }

    /// Whether an island can take straight from the channel: there is no other call that it could hold up.
    fn is_only_receive(&self, index: usize) -> bool {
        let (kernel, site) = (&self.facts.kernel, &self.facts.sites[index]);
        !site.is_send
            && site.call.blocks
            && site.calls.len() == 1
            && self.facts.sites_on[site.call.channel] == 1
            && *self.may_take.borrow_mut().entry(kernel[site.calls[0]].scope).or_insert_with_key(|&scope| {
                let answers = |&(at, other): &(usize, &Site)| {
                    kernel[other.calls[0]].scope == scope
                        && (!other.is_send || !other.call.blocks)
                        && !self.is_only_poll(at)
                };
                !kernel.body_of(scope).iter().any(|&value| kernel[value].is_fence())
                    && self.facts.sites.iter().enumerate().filter(answers).count() == 1
            })
    }

    /// Whether a pipeline can make the call itself: it never waits, and no other call must keep in order with it.
    fn is_only_poll(&self, index: usize) -> bool {
        let site = &self.facts.sites[index];
        !site.call.blocks
            && matches!(site.calls[..], [call] if self.facts.kernel[call].scope.is_some())
            && self.facts.sites_on[site.call.channel] == 1
    }

    /// The node that has a site's results, and so acts once its calls are complete.
    pub(super) fn answer(&self, index: usize) -> Expr<'_> {
        let site = &self.facts.sites[index];
        let call = self.sites.borrow()[&site.leader()];
        if matches!(self.graph.borrow()[call].kind, Kind::Take(_) | Kind::Poll(_)) {
            return self.expr(call);
        }
        let inst = &self.facts.kernel[site.leader()];
        let answer = self.share(inst.scope, Kind::Answer(index), Args::new(), inst.width * site.calls.len() as u32);
        self.graph.borrow_mut().nodes[answer].pos = inst.pos;
        self.order(call, answer);
        self.expr(answer)
    }

    /// Ranks the calls of each body in source order.
    pub(super) fn rank_calls(&self) {
        let kernel = &self.facts.kernel;
        for scope in kernel.all_loops().into_iter().map(Some).chain([None]).filter(|_| !self.facts.sites.is_empty()) {
            let node = |&value: &Value| {
                if let Op::Loop(id) = kernel[value].op {
                    self.loop_nodes.borrow()[&id]
                } else {
                    self.sites.borrow()[&value]
                }
            };
            let mut nodes: Vec<Value> =
                kernel.body_of(scope).iter().filter(|&&value| uses_channels(kernel, value)).map(node).collect();
            nodes.dedup();
            let graph = &mut *self.graph.borrow_mut();
            let takes = |node: Value| matches!(graph.nodes[node].kind, Kind::Take(_));
            graph.ranks.extend(nodes.windows(2).map(|pair| (pair[0], pair[1], u32::from(takes(pair[1])))));
            // The first island's loads run ahead of the channel.
            let loads =
                self.facts.groups.iter().any(|group| !group.is_store && kernel[group.lanes[0].access].scope == scope);
            if let Some(control) = scope.map(|id| graph.controls[id]).filter(|_| loads) {
                graph.ranks.extend(
                    nodes.iter().filter(|&&node| takes(node)).filter_map(|&take| Some((control.first?, take, 1))),
                );
            }
        }
    }

    /// Pairs of calls and accesses where the second starts only once the first is complete, each with whether that also
    /// holds the other way round for the next iteration. Those that follow from others may be left out.
    pub(super) fn strict_pairs(&self) -> Vec<(Value, Value, bool)> {
        let mut pairs = self.pairs_on_one_end();
        let (kernel, handing_over) = (&self.facts.kernel, self.facts.kernel.handing_over());
        for scope in kernel.all_loops().into_iter().map(Some).chain([None]).filter(|_| !self.facts.sites.is_empty()) {
            self.add_fenced_pairs(scope, handing_over.contains(&scope), &mut pairs);
        }
        pairs
    }

    fn pairs_on_one_end(&self) -> Vec<(Value, Value, bool)> {
        let (kernel, mut pairs) = (&self.facts.kernel, Vec::new());
        let mut ends = BTreeMap::<_, Vec<Value>>::new();
        for site in &self.facts.sites {
            ends.entry((site.call.channel, site.is_send)).or_default().push(site.leader());
        }
        for mut calls in ends.into_values() {
            calls.sort();
            // Those that follow each other in one body are a chain, of which the rest need only know the ends.
            let mut outermost = Vec::new();
            for chain in calls.chunk_by(|&a, &b| kernel[a].scope == kernel[b].scope) {
                pairs.extend(chain.windows(2).map(|pair| (pair[0], pair[1], false)));
                outermost.extend([chain[0], chain[chain.len() - 1]]);
            }
            outermost.dedup();
            for (at, &later) in outermost.iter().enumerate() {
                pairs.extend(outermost[..at].iter().map(|&earlier| (earlier, later, true)));
            }
        }
        pairs
    }

    fn add_fenced_pairs(&self, scope: Scope, hands_over: bool, pairs: &mut Vec<(Value, Value, bool)>) {
        let (facts, kernel) = (self.facts, &self.facts.kernel);
        let is_call = |value: &Value| facts.site_of.get(value).is_some_and(|&at| facts.sites[at].leader() == *value);
        let is_access =
            |value: &Value| facts.group_of.get(value).is_some_and(|&at| facts.groups[at].leader().access == *value);
        let is_handed_over = |value: Value| hands_over && kernel[value].access().is_some_and(|it| it.ordered);
        // What came before the last fence and since, and outside all loops, the latest calls.
        let (mut before, mut since, mut in_turn) = (Vec::<Value>::new(), Vec::new(), Vec::new());
        for &value in kernel.body_of(scope) {
            if kernel[value].is_fence() {
                // A call has waited for all before it.
                if since.iter().any(is_call) && !hands_over {
                    before.clear();
                }
                before.append(&mut since);
            }
            let mut inside = if let Op::Loop(id) = kernel[value].op { kernel.walk(Some(id)) } else { vec![value] };
            inside.retain(|value| is_call(value) || is_access(value));
            for &later in &inside {
                let fenced = before.iter().filter(|earlier| is_call(earlier) || is_call(&later));
                pairs.extend(fenced.map(|&earlier| (earlier, later, is_handed_over(earlier) || is_handed_over(later))));
                pairs.extend(in_turn.iter().filter(|_| is_call(&later)).map(|&earlier| (earlier, later, false)));
            }
            if scope.is_none() && inside.iter().any(is_call) {
                in_turn = inside.iter().copied().filter(is_call).collect();
            }
            since.extend(inside);
        }
    }
}
