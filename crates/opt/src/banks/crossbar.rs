//! Takes the accesses of a round to their banks, and loaded words back. The accesses move together, so a barrel
//! shifter does it, with one stage for each bit of the bank's number.

use super::scheme::{Motion, Scheme};
use sluice_ir::*;

/// Where `when` is set, the request in each slot moves to the slot that `moves` names.
struct Stage<'a> {
    when: Expr<'a>,
    moves: Vec<usize>,
}

pub struct Crossbar<'a>(Vec<Stage<'a>>);

/// A predicate, and then any other operands.
pub type Request<'a> = Option<Vec<Expr<'a>>>;

impl<'a> Crossbar<'a> {
    /// It moves slot 0 of each digit that is not fixed to the bank that `digits` gives.
    pub fn new(scheme: &Scheme, motions: &[Motion], digits: &[Expr<'a>]) -> Self {
        let (mut stages, mut weight) = (Vec::new(), 1);
        for ((digit, &motion), value) in scheme.0.iter().zip(motions).zip(digits).rev() {
            let count = digit.count as usize;
            for bit in (0..value.width()).filter(|_| motion != Motion::Fixed) {
                let step = |slot: usize| {
                    let place = slot / weight % count;
                    let moved = if matches!(motion, Motion::Flips(_)) {
                        place ^ 1 << bit
                    } else {
                        (place + (1 << bit)) % count
                    };
                    slot - place * weight + moved * weight
                };
                stages.push(Stage { when: value.bit(bit), moves: (0..scheme.banks()).map(step).collect() });
            }
            weight *= count;
        }
        Self(stages)
    }

    /// The request for each bank, from that in each slot.
    pub fn send(&self, mut requests: Vec<Request<'a>>) -> Vec<Request<'a>> {
        for Stage { when, moves } in &self.0 {
            let mut next = vec![None; requests.len()];
            let only = |request: &[Expr<'a>], when: Expr<'a>| [&[request[0] & when], &request[1..]].concat();
            for (from, &to) in moves.iter().enumerate() {
                next[to] = match (&requests[from], &requests[to]) {
                    (Some(moved), Some(kept)) => {
                        Some(moved.iter().zip(kept).map(|(&a, &b)| when.select(a, b)).collect())
                    }
                    (Some(moved), None) => Some(only(moved, *when)),
                    (None, kept) => kept.as_ref().map(|kept| only(kept, !*when)),
                };
            }
            requests = next;
        }
        requests
    }

    /// The word for each slot, from that of each bank.
    pub fn answer(&self, mut words: Vec<Option<Expr<'a>>>) -> Vec<Option<Expr<'a>>> {
        for Stage { when, moves } in self.0.iter().rev() {
            let choose = |(from, &to): (usize, &usize)| match (words[to], words[from]) {
                (Some(moved), Some(kept)) => Some(when.select(moved, kept)),
                (moved, kept) => moved.or(kept),
            };
            words = moves.iter().enumerate().map(choose).collect();
        }
        words
    }
}
