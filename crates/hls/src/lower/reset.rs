//! Brings the reset to autorun kernels through two levels of registers, so that no signal spans an array of them.
//!
//! A kernel and its channels are then reset two cycles late. That is sooner than a launched kernel can make a call,
//! and each autorun kernel starts only once the late reset has passed.

use crate::plan::Plan;
use cranelift_entity::SecondaryMap;
use sluice_ir::*;
use sluice_netlist::Net;

pub struct Resets<'n> {
    /// For each autorun kernel, the reset two cycles later.
    relayed: Vec<Option<Expr<'n>>>,
    /// Those of them that reset their kernel, and those that reset each channel.
    kernels: Vec<Option<Expr<'n>>>,
    pub channels: SecondaryMap<ChannelId, Option<Expr<'n>>>,
}

impl<'n> Resets<'n> {
    pub fn new(net: &'n Net, plans: &[Plan]) -> Self {
        let is_autorun = |plan: &Plan| plan.facts.kernel.signature.compute_id.is_some();
        let fanout = plans.iter().filter(|plan| is_autorun(plan)).count().isqrt();
        let group = || {
            let was_reset = net.state("was_reset", 1, 1);
            was_reset.set(net.flag(false));
            std::iter::repeat_n(was_reset.q, fanout)
        };
        let mut groups = std::iter::repeat_with(group).flatten();
        let relay = |plan: &Plan| {
            let source = is_autorun(plan).then(|| groups.next())??;
            let relay = net.register("local_reset", 1);
            relay.set(source);
            Some(relay.q)
        };
        let relayed: Vec<_> = plans.iter().map(relay).collect();

        let mut is_called = SecondaryMap::<ChannelId, [bool; 2]>::new();
        for site in plans.iter().flat_map(|plan| &plan.facts.sites) {
            is_called[site.call.channel][usize::from(site.is_send)] = true;
        }
        // Ports must be still from the first cycle, and a ring counts the cycles from its reset.
        let can_be_late = |plan: &Plan| {
            plan.facts.groups.is_empty()
                && plan.strategies.values().all(|strategy| !strategy.is_ring)
                && plan.facts.sites.iter().all(|site| is_called[site.call.channel] == [true; 2])
        };
        let kernels: Vec<_> =
            plans.iter().zip(&relayed).map(|(plan, relay)| relay.filter(|_| can_be_late(plan))).collect();
        let mut channels = SecondaryMap::<ChannelId, Option<Expr>>::new();
        for (plan, &reset) in plans.iter().zip(&kernels) {
            plan.facts
                .sites
                .iter()
                .for_each(|site| channels[site.call.channel] = reset.or(channels[site.call.channel]));
        }
        Self { relayed, kernels, channels }
    }

    /// Call it in the kernel's module. For an autorun kernel, it gives the signal that is set for one cycle to start it.
    pub fn start(&self, net: &'n Net, kernel: usize) -> Option<Expr<'n>> {
        net.reset_from(self.kernels[kernel]);
        self.relayed[kernel].map(|reset| net.named("launch", net.delayed(reset) & !reset))
    }
}
