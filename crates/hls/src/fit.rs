//! Holds a design to its RAM budget, and says when it cannot fit its device.

use sluice_board::Board;
use sluice_ir::{Diagnostic, Pos};
use sluice_netlist::area::{Area, Ledger, measure};
use sluice_netlist::{Netlist, budget, trim};
use std::collections::BTreeMap;

/// Counts of LUTs and registers are estimates, so a design is refused only this far past the device.
const ESTIMATE_TOLERANCE: f64 = 1.25;
const USERS_SHOWN: usize = 5;

/// The final ledger, and what the user should know. An error among those means that the design cannot fit.
pub fn settle(netlist: &mut Netlist, board: &Board) -> (Ledger, Vec<Diagnostic>) {
    let (device, mut diagnostics) = (&board.device, Vec::new());
    let blocks =
        board.budget.ram_blocks.map_or(device.capacity.ram_blocks, |most| most.min(device.capacity.ram_blocks));
    let mut ledger = measure(netlist, device);
    while trim::zeros(netlist, &ledger, device) {
        ledger = measure(netlist, device);
    }
    let moves = budget::meet(netlist, &ledger, device, blocks);
    if let Some(first) = moves.first() {
        let before = std::mem::replace(&mut ledger, measure(netlist, device)).total;
        let added = |count: fn(&Area) -> f64| (count(&ledger.total) - count(&before)).max(0.0).ceil();
        let message = format!(
            "to meet a RAM budget of {blocks}, storage left {} blocks, at a cost of {} LUT RAMs, {} LUTs and {} registers",
            moves.iter().map(|moved| moved.blocks).sum::<u64>(),
            added(|area| area.lut_rams),
            added(|area| area.luts),
            added(|area| area.registers),
        );
        let fix = "none is needed; `pipeline_storage` chooses which storage leaves its blocks";
        let warning = Diagnostic::warning("storage-moved", netlist.rams[first.ram].pos, message, fix);
        let moved = moves.iter().take(USERS_SHOWN).map(|moved| &netlist.rams[moved.ram]);
        diagnostics.push(moved.fold(warning, |warning, ram| warning.with_note(ram.pos, &ram.purpose)));
    }
    diagnostics.extend(resources(board, blocks).iter().filter_map(|resource| resource.excess(netlist, &ledger, board)));
    (ledger, diagnostics)
}

struct Resource {
    name: &'static str,
    count: fn(&Area) -> f64,
    limit: u64,
    is_budget: bool,
    tolerance: f64,
    fix: &'static str,
}

fn resources(board: &Board, blocks: u64) -> [Resource; 5] {
    let room = board.device.capacity;
    let exact = |name, count, limit, fix| Resource { name, count, limit, is_budget: false, tolerance: 1.0, fix };
    let estimated =
        |name, count, limit, fix| Resource { tolerance: ESTIMATE_TOLERANCE, ..exact(name, count, limit, fix) };
    let fewer_blocks = "shrink the largest arrays, or limit their copies with `max_replicates` and `private_copies`";
    [
        Resource {
            is_budget: blocks < room.ram_blocks,
            ..exact("RAM blocks", |area| area.ram_blocks, blocks, fewer_blocks)
        },
        exact("DSP blocks", |area| area.dsps, room.dsps, "unroll less, or multiply narrower values"),
        exact("LUT RAMs", |area| area.lut_rams, room.lut_rams, "unroll less, or move the largest users to block RAM"),
        estimated("LUTs", |area| area.luts, room.luts, "unroll less, or use narrower types"),
        estimated("registers", |area| area.registers, room.registers, "unroll less, or move the largest users to RAM"),
    ]
}

impl Resource {
    fn excess(&self, netlist: &Netlist, ledger: &Ledger, board: &Board) -> Option<Diagnostic> {
        let Self { name, limit, .. } = *self;
        let needed = Some((self.count)(&ledger.total).ceil()).filter(|&needed| needed > limit as f64)?;
        let is_certain = needed > limit as f64 * self.tolerance;
        let (code, room) = match self.is_budget {
            true => ("over-budget", format!("the budget is {limit}")),
            false => ("does-not-fit", format!("the {} has {limit}", board.device.name)),
        };
        let verdict = if is_certain { "does not fit" } else { "may not fit" };
        let message = format!("the design {verdict}: it needs {needed} {name}, and {room}");
        let users = self.largest_users(netlist, ledger);
        let pos = users.first().map_or(Pos::default(), |((pos, _), _)| *pos);
        let diagnostic = match is_certain && !board.budget.allow_oversize {
            true => Diagnostic::error(
                code,
                pos,
                message,
                format!("{}; `--allow-oversize` builds it for simulation", self.fix),
            ),
            false => Diagnostic::warning(code, pos, message, self.fix),
        };
        Some(users.into_iter().fold(diagnostic, |diagnostic, ((pos, what), count)| {
            diagnostic.with_note(pos, format!("{} {name}: {what}", count.ceil()))
        }))
    }

    /// Each RAM counts under its purpose, and the rest of a line as its logic.
    fn largest_users<'a>(&self, netlist: &'a Netlist, ledger: &Ledger) -> Vec<((Pos, &'a str), f64)> {
        const LOGIC: &str = "the logic of this line";
        let mut users: BTreeMap<(Pos, &str), f64> = BTreeMap::new();
        for (&(module, pos), area) in &ledger.by_place {
            let what = if pos.is_known() { LOGIC } else { &netlist.modules[module].purpose };
            *users.entry((pos, what)).or_default() += (self.count)(area);
        }
        for (ram, area) in ledger.rams.iter().map(|(&id, area)| (&netlist.rams[id], area)) {
            if let Some(rest) = users.get_mut(&(ram.pos, LOGIC)) {
                *rest -= (self.count)(area);
                *users.entry((ram.pos, &ram.purpose)).or_default() += (self.count)(area);
            }
        }
        let mut users: Vec<_> = users.into_iter().filter(|&(_, count)| count >= 0.5).collect();
        users.sort_by(|a, b| b.1.total_cmp(&a.1));
        users.truncate(USERS_SHOWN);
        users
    }
}
