//! Channels, and the sites through which islands call them.

use super::kernel::Frame;
use super::replay;
use crate::graph::Kind;
use crate::plan::Plan;
use crate::sites::Site;
use crate::sizing::in_flight;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use sluice_ir::*;
use sluice_netlist::interface::{ChannelProbe, SiteProbe};
use sluice_netlist::{Fifo, ModuleId, Net, StorageSpec, verilog};
use std::cell::{Cell, RefCell};

/// At this depth or less a channel is registers, and takes a word in the cycle that it gives one.
const MAX_SHALLOW_DEPTH: u32 = 2;

pub fn storage(channel: &Channel) -> StorageSpec {
    StorageSpec::new("queue", format!("channel `{}`", channel.name), channel.width, channel.depth)
}

/// The two ends of a channel. Sites at one end take turns, so at most one acts in a cycle.
pub struct Ends<'n> {
    /// That of its array, if it is in one.
    name: String,
    /// Wires from the channel.
    pub has_word: Expr<'n>,
    pub word: Expr<'n>,
    has_room: Expr<'n>,
    /// Whether each sending site offers a word, and the word.
    offers: RefCell<Vec<(Expr<'n>, Expr<'n>)>>,
    /// Whether each receiving site would take one.
    pub wants: RefCell<Vec<Expr<'n>>>,
    /// Whether a call that does not block reads it, and whether one writes it.
    is_polled: [Cell<bool>; 2],
}

impl<'n> Ends<'n> {
    /// Offers a word while `valid` is set. Gives whether the channel has room for it.
    pub fn offer(&self, valid: Expr<'n>, word: Expr<'n>) -> Expr<'n> {
        self.offers.borrow_mut().push((valid, word));
        self.has_room
    }

    /// Asks for a word for the site while `wants` is set. Gives whether there is one, and the word.
    pub fn ask(&self, site: &Site, wants: Expr<'n>) -> [Expr<'n>; 2] {
        self.note(site);
        self.wants.borrow_mut().push(wants);
        [self.has_word, self.word]
    }

    /// Gives whether the channel has room, and whether the site's word was sent.
    fn send(&self, site: &Site, tries: Expr<'n>, word: Expr<'n>) -> [Expr<'n>; 2] {
        self.note(site);
        let has_room = self.offer(tries, word);
        [has_room, tries & has_room]
    }

    fn note(&self, site: &Site) {
        self.is_polled[usize::from(site.is_send)].update(|is_polled| is_polled || !site.call.blocks);
    }
}

/// Whether a receive can be served, and its result. A poll that fails gives zeros.
fn received<'n>(site: &Site, tries: Expr<'n>, [has_word, word]: [Expr<'n>; 2]) -> [Expr<'n>; 2] {
    let takes = tries & has_word;
    [has_word, if site.call.blocks { word } else { Expr::concat(&[word.when(takes), takes]) }]
}

pub struct Channels<'n> {
    pub ends: PrimaryMap<ChannelId, Ends<'n>>,
}

impl<'n> Channels<'n> {
    pub fn new(net: &'n Net, program: &Program) -> Self {
        let ends = |channel: &Channel| {
            let wire = |part: &str, width: u32| net.wire(&format!("{}_{part}", channel.name), width);
            Ends {
                name: channel.name.split('[').next().unwrap_or_default().into(),
                has_word: wire("valid", 1),
                word: wire("data", channel.width),
                has_room: wire("ready", 1),
                offers: RefCell::default(),
                wants: RefCell::default(),
                is_polled: Default::default(),
            }
        };
        Self { ends: program.channels.values().map(ends).collect() }
    }

    /// Builds each channel between its sites. An end with no site becomes an Avalon-ST port of the top module.
    pub fn finish(
        self,
        net: &'n Net,
        program: &Program,
        resets: &SecondaryMap<ChannelId, Option<Expr<'n>>>,
    ) -> (Vec<ChannelProbe>, Vec<ModuleId>) {
        let build = |(id, channel): (ChannelId, &Channel)| {
            let ends = &self.ends[id];
            let (mut offers, mut wants) = (ends.offers.take(), ends.wants.take());
            let (is_fed, is_drained) = (offers.is_empty(), wants.is_empty());
            let port = (is_fed || is_drained)
                .then(|| verilog::identifier(&format!("{}_{}", if is_fed { "in" } else { "out" }, channel.name)));
            let name = |signal: &str| format!("{}_{signal}", port.as_deref().unwrap_or_default());
            offers.extend(is_fed.then(|| (net.input(&name("valid"), 1), net.input(&name("data"), channel.width))));
            wants.extend(is_drained.then(|| net.input(&name("ready"), 1)));
            let module = net.add_module(
                &format!("channel_{}", channel.name),
                &format!("channel `{}`", channel.name),
                channel.pos,
            );
            let (fill, moves) = net.inside(module, || {
                net.reset_from(resets[id]);
                let (offers, word) =
                    (net.any(&offers.iter().map(|offer| offer.0).collect::<Vec<_>>()), net.one_of(&offers));
                queue(net, channel, port.is_some(), ends, offers, word, net.any(&wants))
            });
            if is_fed {
                net.output(&name("ready"), ends.has_room);
            } else if is_drained {
                net.output(&name("valid"), ends.has_word);
                net.output(&name("data"), ends.word);
            }
            (ChannelProbe { fill: net.observe(fill), moves: net.observe(moves), port }, module)
        };
        program.channels.iter().map(build).unzip()
    }
}

/// Gives the channel's fill, and whether a word enters or leaves it.
fn queue<'n>(
    net: &'n Net,
    channel: &Channel,
    is_port: bool,
    ends: &Ends<'n>,
    offers: Expr<'n>,
    word: Expr<'n>,
    wants: Expr<'n>,
) -> (Expr<'n>, Expr<'n>) {
    // A port's signals come from registers. So must those between two polls, which may never come in the same cycle.
    let joins_polls = channel.depth < MAX_SHALLOW_DEPTH && ends.is_polled.iter().all(Cell::get);
    let depth = if is_port || joins_polls { channel.depth.max(MAX_SHALLOW_DEPTH) } else { channel.depth };
    if depth == 0 {
        [(ends.has_word, offers), (ends.word, word), (ends.has_room, wants)]
            .into_iter()
            .for_each(|(wire, source)| net.drive(wire, source));
        return (net.flag(false), offers & wants);
    }
    let fifo = Fifo::with_storage(net, StorageSpec { depth, ..storage(channel) }, &[channel.width]);
    let (fill, is_full, pops) =
        (net.state("fill", bits_for(depth.into()), 0), net.state("is_full", 1, 0), fifo.valid & wants);
    // Between two polls, a word beyond the channel's depth enters only after the reader has asked for one.
    let is_wanted = joins_polls.then(|| net.state("is_wanted", 1, 0));
    let has_room = match is_wanted {
        Some(is_wanted) => !is_full.q & (is_wanted.q | net.flag(channel.depth > 0) & !fifo.valid),
        None if depth == 1 => !is_full.q | wants,
        None => !is_full.q,
    };
    let pushes = offers & has_room;
    is_wanted.iter().for_each(|is_wanted| is_wanted.latch(wants, pushes));
    fill.count(pushes, pops);
    is_full.set_if(pushes ^ pops, pushes & fill.q.is((depth - 1).into()));
    fifo.push(pushes, &[word]);
    fifo.pop(pops);
    [(ends.has_word, fifo.valid), (ends.word, fifo.fields[0]), (ends.has_room, has_room)]
        .into_iter()
        .for_each(|(wire, source)| net.drive(wire, source));
    (fill.q, pushes | pops)
}

/// A site as its islands see it.
pub struct SiteEnds<'n> {
    /// Wires for the island to drive: whether it calls, then those operands of its `Call` that are not constant.
    pub valid: Expr<'n>,
    pub operands: Vec<Expr<'n>>,
    pub has_room: Expr<'n>,
    pub answers: Option<Fifo<'n>>,
    pub busy: Expr<'n>,
}

/// Queues the calls of the node `call`, and makes each in turn, skipping those whose predicate is clear.
pub fn site<'n>(
    net: &'n Net,
    plan: &Plan,
    index: usize,
    call: Value,
    channels: &Channels<'n>,
    probe: impl FnOnce(Expr<'n>),
) -> SiteEnds<'n> {
    let (site, graph) = (&plan.facts.sites[index], &plan.graph);
    let (ends, lanes, is_single) = (&channels.ends[site.call.channel], site.calls.len(), graph[call].scope.is_none());
    let schedule = &plan.schedules[plan.partition.home(graph, call)];
    let reserved = in_flight(schedule, schedule.slots[&call].stage);
    let operand = |&arg: &Value| {
        graph
            .constant(arg)
            .map_or_else(|| net.wire("operand", graph[arg].width), |bits| net.constant(bits.clone(), graph[arg].width))
    };
    let (valid, operands) = (net.wire("calls", 1), graph[call].args.iter().map(operand).collect::<Vec<_>>());
    let variable: Vec<Expr> = operands.iter().copied().filter(|operand| operand.as_constant().is_none()).collect();
    let new_queue = |name: &str, widths: &[u32], depth: u32| {
        let purpose = match (name, site.is_send) {
            ("requests", true) if plan.sizes.site_leads[index] > 0 => {
                "words that wait for a slower path, to be written to"
            }
            ("requests", true) => "words to be written to",
            ("requests", false) => "pending reads of",
            (_, true) => "results of writes to",
            (_, false) => "words read from",
        };
        Fifo::new(
            net,
            name,
            &format!("{purpose} channel `{}`", ends.name),
            widths,
            if is_single { 1 } else { depth.max(4) },
        )
    };
    let has_room = |queue: &Fifo<'n>, pushes: u32| if is_single { net.flag(true) } else { queue.has_room(pushes) };
    let requests = new_queue(
        "requests",
        &variable.iter().map(|operand| operand.width()).collect::<Vec<_>>(),
        reserved + 2 + plan.sizes.site_leads[index],
    );
    requests.push(valid, &variable);
    let mut queued = requests.fields.iter().copied();
    let fields: Vec<Expr> = operands
        .iter()
        .filter_map(|&operand| if operand.as_constant().is_some() { Some(operand) } else { queued.next() })
        .collect();

    let lane_bits = plan.facts.kernel[site.calls[0]].width;
    let has_answer = graph.find(Kind::Answer(index)).is_some();
    let answers = has_answer.then(|| {
        new_queue("answers", &vec![lane_bits * lanes as u32; usize::from(lane_bits > 0)], plan.sizes.site_tokens[index])
    });
    let is_ready = requests.valid & answers.as_ref().map_or(net.flag(true), |answers| has_room(answers, 1));

    let done = net.state("calls_made", lanes as u32, 0);
    let left: Vec<Expr> =
        (0..lanes).map(|lane| if lanes == 1 { fields[0] } else { fields[lane] & !done.q.bit(lane as u32) }).collect();
    let turns: Vec<Expr> = (0..lanes).map(|lane| left[lane] & !net.any(&left[..lane])).collect();
    let (is_enabled, is_last) =
        (net.any(&left), !net.any(&(1..lanes).map(|lane| left[lane] & !turns[lane]).collect::<Vec<_>>()));
    let tries = is_ready & is_enabled;
    let words: Vec<_> = turns.iter().copied().zip(fields[lanes..].iter().copied()).collect();
    let [can, result] = if site.is_send {
        ends.send(site, tries, net.one_of(&words))
    } else {
        received(site, tries, ends.ask(site, tries))
    };
    let steps = is_ready & (can | !is_enabled | net.flag(!site.call.blocks));
    done.set_if(steps, (done.q | Expr::concat(&turns)).when(!is_last));
    requests.pop(steps & is_last);
    probe(tries & !can);

    if let Some(answers) = &answers {
        let lane = |&turn: &Expr<'n>| if lanes == 1 { result } else { turn.select(result, net.hold(result, turn)) };
        answers.push(steps & is_last, &[Expr::concat(&turns.iter().map(lane).collect::<Vec<_>>())]);
    }
    let busy = requests.busy | answers.as_ref().map_or(net.flag(false), |answers| answers.busy);
    SiteEnds { valid, operands, has_room: has_room(&requests, reserved), answers, busy }
}

/// A call that does not block, made by a pipeline's stage. Gives its result.
pub fn poll<'n>(
    frame: &mut Frame<'_, 'n>,
    node: Value,
    index: usize,
    tries: Expr<'n>,
    word: Option<Expr<'n>>,
) -> Expr<'n> {
    let plan = frame.plan;
    let (site, island) = (&plan.facts.sites[index], plan.partition.home(&plan.graph, node));
    let stage = plan.schedules[island].slots[&node].stage + 1;
    let [can, result] = match word {
        Some(word) => frame.channels.ends[site.call.channel].send(site, tries, word),
        None => received(site, tries, replay::receive(frame, island, index, stage, tries)),
    };
    frame.interface.sites.push(probe(frame.net, frame.plan, frame.index, index, tries & !can));
    result
}

/// Records when a site waits for its channel, for deadlock reports.
pub fn probe(net: &Net, plan: &Plan, kernel: usize, index: usize, waits: Expr) -> SiteProbe {
    let site = &plan.facts.sites[index];
    SiteProbe {
        kernel,
        call: site.call,
        is_send: site.is_send,
        pos: plan.facts.kernel[site.calls[0]].pos,
        waits: net.observe(waits),
    }
}
