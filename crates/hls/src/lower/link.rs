//! The hardware of a link: a queue, a counter of credits, or a ring's reorder buffer.

use crate::graph::TICKET_BITS;
use crate::partition::{Flow, Link};
use crate::plan::Plan;
use crate::sizing::in_flight;
use sluice_ir::*;
use sluice_netlist::{Fifo, Net, StorageSpec};

pub struct LinkEnds<'n> {
    /// Wires for the sender: whether it pushes, and the operands of its `Send` after the condition.
    pub push: Expr<'n>,
    pub sent: Vec<Expr<'n>>,
    /// Whether the sender may admit another token.
    pub has_room: Expr<'n>,
    pub valid: Expr<'n>,
    pub fields: Vec<Expr<'n>>,
    /// A wire for the receiver.
    pub pop: Expr<'n>,
    pub busy: Expr<'n>,
}

pub fn build<'n>(net: &'n Net, plan: &Plan, index: usize, distinct: Option<Expr<'n>>) -> LinkEnds<'n> {
    let (link, depth, graph) = (&plan.partition.links[index], plan.sizes.depths[index], &plan.graph);
    let (sender, receiver) = (plan.partition.islands[link.from].scope, plan.partition.islands[link.to].scope);
    net.at(link.payload.first().map_or(graph[link.send].pos, |&(sent, _)| graph[sent].pos));
    let (push, pop) = (net.wire("push", 1), net.wire("pop", 1));
    let operands = &graph[link.send].args[usize::from(matches!(link.flow, Flow::Leave | Flow::Back))..];
    let sent: Vec<_> = operands
        .iter()
        .map(|&operand| net.wire(graph[operand].name.as_deref().unwrap_or("sent"), graph[operand].width))
        .collect();
    if let Flow::Credit { unless_distinct } = link.flow {
        let (owed, is_void) = (
            net.state("credits_taken", bits_for(depth.into()), 0),
            distinct.filter(|_| unless_distinct).unwrap_or(net.flag(false)),
        );
        let is_spent = net.state("credits_spent", 1, 0);
        owed.count(pop & !is_void, push & !is_void);
        is_spent.latch(pop & !push & !is_void & owed.q.is((depth - 1).into()), push);
        return LinkEnds {
            push,
            sent,
            has_room: net.flag(true),
            valid: !is_spent.q,
            fields: Vec::new(),
            pop,
            busy: net.flag(false),
        };
    }
    let widths: Vec<u32> = link.payload.iter().map(|&(sent, _)| graph[sent].width).collect();
    if link.flow == Flow::Leave && sender.is_some_and(|id| plan.strategies[id].is_ring) {
        let purpose = format!("reorder buffer for {}", contents(plan, link));
        return net.module("reorder", &purpose, net.pos(), || reorder_buffer(net, &purpose, &widths, push, sent, pop));
    }
    let queue = Fifo::new(net, "link", &format!("queue for {}", contents(plan, link)), &widths, depth);
    queue.push(push, &sent);
    queue.pop(pop);
    // A link that is used once in a launch, or that only returns what its receiver gave out, cannot overflow.
    let can_fill = sender.is_some() && receiver.is_some() && link.flow != Flow::Back;
    let schedule = &plan.schedules[link.from];
    let has_room =
        if can_fill { queue.has_room(in_flight(schedule, schedule.slots[&link.send].stage)) } else { net.flag(true) };
    LinkEnds { push, sent, has_room, valid: queue.valid, fields: queue.fields, pop, busy: queue.busy }
}

fn contents(plan: &Plan, link: &Link) -> String {
    let mut names: Vec<String> =
        link.payload.iter().filter_map(|&(sent, _)| Some(format!("`{}`", plan.graph[sent].name.as_ref()?))).collect();
    names.sort();
    names.dedup();
    let what = if names.is_empty() { "intermediate values".to_owned() } else { names[..names.len().min(6)].join(", ") };
    let why = match link.flow {
        Flow::Enter => "entering a loop",
        Flow::Leave => "leaving a loop",
        Flow::Back => "going to the next iteration",
        _ => "waiting for memory or an inner loop",
    };
    format!("{what} {why}")
}

/// Takes results under their tickets in any order, and gives them in order. The ring's head limits the tickets out.
///
/// A place is full when its mark shows the lap that the reader is on. After reset, a sweep clears the marks.
fn reorder_buffer<'n>(
    net: &'n Net,
    purpose: &str,
    widths: &[u32],
    push: Expr<'n>,
    sent: Vec<Expr<'n>>,
    pop: Expr<'n>,
) -> LinkEnds<'n> {
    let (places, width) = (1 << TICKET_BITS, widths.iter().sum());
    let (sweep, next) = (net.state("sweep", TICKET_BITS + 1, 0), net.state("next_ticket", TICKET_BITS + 1, 0));
    let (is_swept, place) = (sweep.q.sign(), |ticket: Expr<'n>| ticket.slice(0, TICKET_BITS));
    sweep.set_if(!is_swept, sweep.q.plus(1));
    let marks = net.ram(
        &StorageSpec {
            implementation: Some(sluice_netlist::Implementation::LutRam),
            ..StorageSpec::new("marks", purpose, 1, places)
        },
        Vec::new(),
    );
    let (writes, ticket) = (net.delayed_flag("writes", push), net.delayed(sent[0]));
    net.write(marks, writes | !is_swept, place(is_swept.select(ticket, sweep.q)), is_swept & !ticket.sign());

    let ordered = Fifo::new(net, "ordered", purpose, widths, 8);
    let reads = is_swept & ordered.has_room(2) & (net.peek(marks, place(next.q)) ^ next.q.sign());
    next.set_if(reads, next.q.plus(1));
    let results = (width > 0).then(|| {
        let ram = net.ram(&StorageSpec::new("results", purpose, width, places), Vec::new());
        net.write(ram, push, place(sent[0]), Expr::concat(&sent[1..]));
        net.read(ram, place(next.q), net.flag(true))
    });
    let has_read = net.delayed_flag("has_read", reads);
    ordered.push(has_read, &Vec::from_iter(results));
    ordered.pop(pop);
    LinkEnds {
        push,
        sent,
        has_room: is_swept,
        valid: ordered.valid,
        fields: ordered.fields,
        pop,
        busy: writes | reads | has_read | ordered.busy,
    }
}
