//! A queue whose head is visible before it is taken. All of its flags come straight from registers.

use crate::*;
use sluice_ir::{Expr, Graph, bits_for};

#[derive(Clone)]
pub struct Fifo<'n> {
    net: &'n Net,
    module: ModuleId,
    depth: u32,
    push: Expr<'n>,
    pop: Expr<'n>,
    input: Option<Expr<'n>>,
    fill: Expr<'n>,
    /// Whether there is a head.
    pub valid: Expr<'n>,
    /// The fields of the head.
    pub fields: Vec<Expr<'n>>,
    /// Whether it holds anything.
    pub busy: Expr<'n>,
}

impl<'n> Fifo<'n> {
    /// A queue of at least `depth` entries with fields of these widths.
    pub fn new(net: &'n Net, name: &str, purpose: &str, widths: &[u32], depth: u32) -> Self {
        Self::with_storage(net, StorageSpec::new(name, purpose, widths.iter().sum(), depth), widths)
    }

    pub fn with_storage(net: &'n Net, mut spec: StorageSpec, widths: &[u32]) -> Self {
        if spec.depth > 1 && spec.width > 0 {
            spec.depth = spec.depth.next_power_of_two();
        }
        let module = net.add_module(&spec.name, &spec.purpose, net.pos());
        net.inside(module, || {
            let (push, pop) = (net.wire("push", 1), net.wire("pop", 1));
            let input = (spec.width > 0).then(|| net.wire("data_in", spec.width));
            let is_block = spec.depth > 1 && input.is_some() && net.implementation(&spec) == Implementation::BlockRam;
            let (take, fill) =
                (if is_block { net.wire("fetch", 1) } else { pop }, net.state("fill", bits_for(spec.depth.into()), 0));
            fill.count(push, take);
            let stored = net.state("stored", 1, 0);
            stored.latch(push, take & fill.q.is(1));
            let (mut valid, mut busy) = (stored.q, stored.q);
            let head = input.map(|input| {
                if spec.depth == 1 {
                    let entry = net.hold(input, push);
                    net.list_registers(&StorageSpec { name: "entry".into(), ..spec.clone() }, &[entry]);
                    return entry;
                }
                let ram = net.ram(&StorageSpec { name: "entries".into(), ..spec.clone() }, Vec::new());
                let [tail, head] = [("tail", push), ("head", take)].map(|(name, moves)| {
                    let pointer = net.state(name, spec.address_bits(), 0);
                    pointer.set_if(moves, pointer.q.plus(1));
                    pointer.q
                });
                net.write(ram, push, tail, input);
                if !is_block {
                    return net.peek(ram, head);
                }
                // A block's data is late, so it passes through a second register.
                let (fetched, shown) = (net.state("fetched", 1, 0), net.state("shown", 1, 0));
                let shows = !shown.q | pop;
                net.drive(take, stored.q & (!fetched.q | shows));
                fetched.latch(take, shows);
                shown.set_if(shows, fetched.q);
                (valid, busy) = (shown.q, stored.q | fetched.q | shown.q);
                net.hold(net.read(ram, head, take), shows)
            });
            let fields = head.map(|head| net.named("data_out", head).split(widths.iter().copied())).unwrap_or_default();
            Self { net, module, depth: spec.depth, push, pop, input, fill: fill.q, valid, fields, busy }
        })
    }

    /// It must have room.
    pub fn push(&self, enable: Expr<'n>, fields: &[Expr<'n>]) {
        self.net.drive(self.push, enable);
        self.input.iter().for_each(|&input| self.net.drive(input, Expr::concat(fields)));
    }

    /// It must be valid.
    pub fn pop(&self, enable: Expr<'n>) {
        self.net.drive(self.pop, enable);
    }

    /// Set when it can take `pushes` more, counting any in this cycle. It needs a depth above `pushes` to stream.
    pub fn has_room(&self, pushes: u32) -> Expr<'n> {
        assert!(pushes <= self.depth, "a queue of {} never has room for {pushes}", self.depth);
        let at_most = |limit: u32| self.fill.below(self.net.constant(limit + 1, self.fill.width()));
        self.net.inside(self.module, || {
            let after_push = if pushes == self.depth { self.net.flag(false) } else { at_most(self.depth - pushes - 1) };
            self.net.delayed_flag("has_room", self.push.select(after_push, at_most(self.depth - pushes)))
        })
    }
}
