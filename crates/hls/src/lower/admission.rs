//! When an island admits a token. Nothing after this point stalls.

use super::kernel::Frame;
use crate::graph::{Kind, TICKET_BITS};
use crate::partition::Flow;
use crate::plan::speculates;
use crate::schedule::ONCE;
use rustc_hash::FxHashMap;
use sluice_ir::*;

/// What an island can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// An entry on a link, or room on one.
    Input(usize),
    Room(usize),
    /// Room in a memory unit, or its reply.
    Request(usize),
    Reply(usize),
    /// Room in a channel site, or its answer or word.
    Call(usize),
    Answer(usize),
    /// The II since the last token, or a recent token's write to the word that this one reads.
    Interval,

    /// The exit test of the last token.
    Exit,
    /// A free slot in its ring.
    Ring,
    /// Its turn in the launch.
    Launch,
}

/// An island admits a token when all of these are set.
pub type Conditions<'n> = Vec<(Wait, Expr<'n>)>;

pub struct Admission<'n> {
    pub fires: Expr<'n>,
    /// The values that a token brings with it, as they are in stage 0.
    pub values: FxHashMap<Value, Expr<'n>>,
}

/// `valid` has a bit for each stage that holds a token.
pub fn admit<'n>(frame: &mut Frame<'_, 'n>, index: usize, valid: Expr<'n>) -> Admission<'n> {
    let (net, plan) = (frame.net, frame.plan);
    let (island, schedule) = (&plan.partition.islands[index], &plan.schedules[index]);
    let fires = net.wire("admits", 1);
    let mut gate =
        Gate { frame, index, fires, conditions: Vec::new(), heads: FxHashMap::default(), values: FxHashMap::default() };
    for &link in &island.inputs {
        gate.heads.extend(
            plan.partition.links[link]
                .payload
                .iter()
                .map(|&(_, node)| node)
                .zip(gate.frame.links[link].fields.iter().copied()),
        );
    }
    let first = island.scope.and_then(|id| gate.first(id));
    gate.take_links(first);
    gate.take_replies();
    gate.avoid_collisions(valid);
    match island.scope {
        Some(id) => gate.count(id, first),
        None => {
            let waiting = net.state("waiting", 1, 0);
            waiting.latch(gate.frame.sequence, fires);
            gate.conditions.push((Wait::Launch, waiting.q));
            gate.frame.busy.push(waiting.q);
        }
    }
    if (2..ONCE).contains(&schedule.ii) {
        let phase = net.state("phase", bits_for(u64::from(schedule.ii) - 1), 0);
        let is_open = net.state("is_open", 1, 1);
        let (moves, wraps) =
            (fires | !is_open.q | valid.any() & net.flag(schedule.shares_ports), phase.q.is((schedule.ii - 1).into()));
        phase.set_if(moves, phase.q.plus(1).when(!wraps));
        is_open.set_if(moves, wraps);
        gate.conditions.push((Wait::Interval, is_open.q));
    }
    gate.conditions.extend(island.outputs.iter().map(|&link| (Wait::Room(link), gate.frame.links[link].has_room)));
    gate.take_words();
    net.drive(fires, gate.all_hold());
    gate.frame.admissions.push((index, fires, gate.conditions));
    Admission { fires, values: gate.values }
}

struct Gate<'a, 'f, 'n> {
    frame: &'a mut Frame<'f, 'n>,
    index: usize,
    fires: Expr<'n>,
    conditions: Conditions<'n>,
    /// The values at the heads of its input links.
    heads: FxHashMap<Value, Expr<'n>>,
    values: FxHashMap<Value, Expr<'n>>,
}

impl<'n> Gate<'_, '_, 'n> {
    fn input(&self, wanted: impl Fn(&crate::partition::Link) -> bool) -> Option<usize> {
        let partition = &self.frame.plan.partition;
        partition.islands[self.index].inputs.iter().copied().find(|&link| wanted(&partition.links[link]))
    }

    /// Whether the next token is known to be the first of its run, where the island needs to know.
    fn first(&mut self, id: LoopId) -> Option<Expr<'n>> {
        let (net, plan, fires) = (self.frame.net, self.frame.plan, self.fires);
        let (island, control) = (&plan.partition.islands[self.index], plan.graph.controls[id]);
        let node = control.first?;
        if let Some(link) = self.input(|link| link.payload.iter().any(|&(_, received)| received == node)) {
            return Some(self.heads[&node] & self.frame.links[link].valid);
        }
        let first = if island.level == 0 && plan.strategies[id].is_ring {
            self.ring_head(id)
        } else if island.level == 0 || plan.facts.runs_once(id) {
            let first = net.state("first", 1, 1);
            match (island.level, self.frame.exits.get(&id)) {
                (0, Some(&[tested, exits])) => {
                    first.set(tested & exits | first.q & !fires);
                    if !plan.strategies[id].runs_ahead && !speculates(&plan.graph, &plan.partition, self.index) {
                        let untested = net.state("untested", 1, 0);
                        untested.latch(fires, tested);
                        self.conditions.push((Wait::Exit, !untested.q));
                    }
                }
                (0, None) if control.count.is_none() => first.set_if(fires, net.flag(false)),
                (0, None) => first.set_if(fires, self.counter(id, first.q)),
                _ => first.latch(self.frame.control.launch, fires),
            }
            self.frame.busy.extend((island.level == 0).then_some(!first.q));
            first.q
        } else {
            return None;
        };
        self.values.insert(node, net.named("first", net.delayed(first)));
        Some(first)
    }

    /// A token that has come round goes before a new run, which needs a free slot and a free ticket.
    fn ring_head(&mut self, id: LoopId) -> Expr<'n> {
        let (net, plan) = (self.frame.net, self.frame.plan);
        let back = self.input(|link| link.flow == Flow::Back).expect("a ring's ticket goes round");
        let first = !self.frame.links[back].valid;
        let (enters, slots) = (self.fires & first, plan.sizes.depths[back]);
        let (live, ticket) =
            (net.state("live_runs", bits_for(slots.into()), 0), net.state("ticket", TICKET_BITS + 1, 0));
        let returns = net.delayed_flag("run_ends", self.frame.ring_ends[&id]);
        live.count(net.delayed_flag("run_starts", enters), returns);
        ticket.set_if(enters, ticket.q.plus(1));
        // The counts are two cycles old, so two places stay spare.
        let mut is_open = live.q.below(live.q.like(u64::from(slots) - 2));
        if let Some(most) = crate::pragmas::interleaving(&plan.facts.kernel.loops[id]).filter(|&most| most < slots) {
            let runs = net.state("runs", bits_for(most.into()), 0);
            runs.count(enters, returns);
            self.conditions.push((Wait::Ring, !first | !runs.q.is(most.into())));
        }
        for (index, link) in plan.partition.links.iter().enumerate() {
            if link.flow == Flow::Leave && plan.partition.islands[link.from].scope == Some(id) {
                let out = net.state("tickets_out", TICKET_BITS + 1, 0);
                out.count(
                    net.delayed_flag("ticket_taken", enters),
                    net.delayed_flag("ticket_returned", self.frame.links[index].pop),
                );
                is_open = is_open & out.q.below(out.q.like((1 << TICKET_BITS) - 2));
            }
        }
        self.conditions.push((Wait::Ring, !first | net.delayed_flag("has_slot", is_open)));
        let tickets =
            plan.partition.islands[self.index].members.iter().filter(|&&node| plan.graph[node].kind == Kind::Ticket);
        self.values.extend(tickets.map(|&node| (node, net.delayed(ticket.q))));
        first
    }

    /// Counts a run's iterations down, and gives whether the next token is the last.
    fn counter(&mut self, id: LoopId, first: Expr<'n>) -> Expr<'n> {
        let (net, control) = (self.frame.net, self.frame.plan.graph.controls[id]);
        let count = self.at_head(control.count.expect("the loop is counted"));
        let left = net.register("iterations_left", count.width());
        let now = first.select(count, left.q);
        left.set_if(self.fires, now.plus(-1));
        self.values.extend(control.last.map(|last| (last, net.named("last", net.delayed(now.sign())))));
        now.sign()
    }

    fn at_head(&self, node: Value) -> Expr<'n> {
        let info = &self.frame.plan.graph[node];
        match (self.heads.get(&node), &info.kind) {
            (Some(&head), _) => head,
            (_, &Kind::Pure(operator)) if info.scope.is_some() => {
                Expr::apply(operator, &info.args.iter().map(|&arg| self.at_head(arg)).collect::<Vec<_>>(), info.width)
            }
            _ => self.frame.stable(node),
        }
    }

    /// Later islands of a loop that runs once count for themselves.
    fn count(&mut self, id: LoopId, first: Option<Expr<'n>>) {
        let plan = self.frame.plan;
        let island = &plan.partition.islands[self.index];
        let counts = island.level > 0 && island.members.iter().any(|&node| plan.graph[node].kind == Kind::Last);
        if let Some(first) = first.filter(|_| counts) {
            self.counter(id, first);
        }
    }

    fn take_links(&mut self, first: Option<Expr<'n>>) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        let island = &plan.partition.islands[self.index];
        for &index in &island.inputs {
            let (link, ends) = (&plan.partition.links[index], &self.frame.links[index]);
            let takes = match (link.flow, first) {
                (Flow::Enter, Some(first)) => first,
                (Flow::Back, Some(first)) => !first,
                _ => net.flag(true),
            };
            self.conditions.push((Wait::Input(index), ends.valid | !takes));
            net.drive(ends.pop, self.fires & takes);
            for (&(_, node), &head) in link.payload.iter().zip(&ends.fields) {
                let value = match link.flow {
                    _ if island.scope.is_none() => head,
                    Flow::Enter => net.hold(head, takes),
                    _ => net.delayed(match &plan.graph[node].kind {
                        Kind::State(Some(reset)) if link.flow == Flow::Back => {
                            takes.select(head, head.number(reset.clone(), head.width()))
                        }
                        _ => head,
                    }),
                };
                self.values.insert(node, plan.graph[node].name.as_ref().map_or(value, |name| net.named(name, value)));
            }
        }
    }

    fn take_replies(&mut self) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        let island = &plan.partition.islands[self.index];
        for &node in &island.members {
            let (wait, queue) = match plan.graph[node].kind {
                Kind::Reply(unit) => (Wait::Reply(unit), &self.frame.memory_units[&unit].reply),
                Kind::Answer(site) => (Wait::Answer(site), &self.frame.sites[&site].answers),
                Kind::Request(unit) => {
                    self.conditions.push((Wait::Request(unit), self.frame.memory_units[&unit].has_room));
                    continue;
                }
                Kind::Call(site) => {
                    self.conditions.push((Wait::Call(site), self.frame.sites[&site].has_room));
                    continue;
                }
                _ => continue,
            };
            let queue = queue.as_ref().expect("what is waited for has a queue");
            self.conditions.push((wait, queue.valid));
            queue.pop(self.fires);
            self.values.extend(
                queue.fields.first().map(|&data| (node, if island.scope.is_some() { net.delayed(data) } else { data })),
            );
        }
    }

    /// Admits a token only once few enough of those ahead of it have yet to write.
    fn avoid_collisions(&mut self, valid: Expr<'n>) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        let slots = &plan.schedules[self.index].slots;
        for &(allowance, read) in plan.graph.allowances.iter().filter(|(_, read)| slots.contains_key(read)) {
            let Kind::Read(memory) = plan.graph[read].kind else { continue };
            let writes = slots.iter().filter(|(node, _)| plan.graph[**node].kind == Kind::Write(memory));
            let (allowed, last) = (self.heads[&allowance], writes.map(|(_, slot)| slot.stage).max().unwrap_or(0));
            let ahead = net.state("yet_to_write", allowed.width() + 1, 0);
            ahead.count(self.fires, valid.bit(last));
            self.conditions.push((Wait::Interval, !allowed.resize(ahead.q.width()).below(ahead.q)));
        }
    }

    fn all_hold(&self) -> Expr<'n> {
        self.frame.net.all(&self.conditions.iter().map(|&(_, holds)| holds).collect::<Vec<_>>())
    }

    /// Comes last, because it waits for its channel only once all else is there.
    fn take_words(&mut self) {
        let (net, plan) = (self.frame.net, self.frame.plan);
        for &node in &plan.partition.islands[self.index].members {
            let Kind::Take(site) = plan.graph[node].kind else { continue };

            let is_enabled = self.frame.stable(plan.graph[node].args[0]);
            let wants = self.all_hold() & is_enabled;
            let [has_word, word] = super::replay::receive(self.frame, self.index, site, 0, wants);
            self.frame.interface.sites.push(super::channels::probe(
                net,
                plan,
                self.frame.index,
                site,
                wants & !has_word,
            ));
            self.conditions.push((Wait::Answer(site), has_word | !is_enabled));
            self.values.insert(node, net.delayed(word));
        }
    }
}
