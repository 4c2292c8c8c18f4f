//! Lets iterations receive from a channel before the exit test of those ahead of them. What the wrong guesses took is
//! kept, and given again to the next run of the loop.

use super::kernel::Frame;
use crate::plan::speculates;
use sluice_ir::*;
use sluice_netlist::{Implementation, StorageSpec};

/// Asks for a word while `wants` is set, `stage` cycles after its token was admitted to the island. Gives whether there
/// is one, and the word.
pub fn receive<'n>(frame: &Frame<'_, 'n>, island: usize, site: usize, stage: u32, wants: Expr<'n>) -> [Expr<'n>; 2] {
    let (net, plan) = (frame.net, frame.plan);
    let (site, schedule) = (&plan.facts.sites[site], &plan.schedules[island]);
    let ends = &frame.channels.ends[site.call.channel];
    let guessing = plan.partition.islands[island].scope.filter(|_| speculates(&plan.graph, &plan.partition, island));
    let lag = |id: LoopId| (schedule.slots[&plan.graph.controls[id].exit?].stage + 1).checked_sub(stage);
    let Some((id, lag)) = guessing.and_then(|id| Some((id, lag(id).filter(|&lag| lag >= schedule.ii)?))) else {
        return ends.ask(site, wants);
    };
    let [tested, exits] = frame.exits[&id];
    net.module("replay", "words received ahead of a loop's exit test", net.pos(), || {
        let is_replaying = net.state("is_replaying", 1, 0);
        let [has_fresh, fresh] = ends.ask(site, wants & !is_replaying.q);
        let (keeps, replays) = (wants & !is_replaying.q & has_fresh, wants & is_replaying.q);

        // Words are kept at `tail` and given from `next`. Those before `used` went to iterations that were real.
        let bits = bits_for((lag / schedule.ii + 1).into());
        let [tail, next, used] = ["tail", "next", "used"].map(|name| net.state(name, bits, 0));
        let is_used = tested & net.delay_line(keeps | replays, lag, None);
        let (now_used, ends_run) = (is_used.select(used.q.plus(1), used.q), tested & exits);
        used.set(now_used);
        tail.set_if(keeps, tail.q.plus(1));
        next.set_if(ends_run | keeps | replays, ends_run.select(now_used, next.q.plus(1)));
        let goes_on = is_replaying.q & !(replays & next.q.plus(1).equals(tail.q));
        is_replaying.set(ends_run.select(keeps | !now_used.equals(tail.q), goes_on));

        let spec = StorageSpec::new("words", "words received ahead of a loop's exit test", fresh.width(), 1 << bits);
        let words = net.ram(&StorageSpec { implementation: Some(Implementation::LutRam), ..spec }, Vec::new());
        net.write(words, keeps, tail.q, fresh);
        [is_replaying.q | has_fresh, is_replaying.q.select(net.peek(words, next.q), fresh)]
    })
}
