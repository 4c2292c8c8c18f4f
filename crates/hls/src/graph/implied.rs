//! Finds the waits that others imply. Unrolling makes a wait for each pair of accesses, where a chain would do, and
//! each that is kept may become a queue.

use cranelift_entity::SecondaryMap;
use sluice_ir::Value;
use std::cmp::Reverse;

/// A search may take this many steps for each wait that it could rule out, which keeps the time linear.
const STEPS_PER_WAIT: usize = 8;

/// The site `to` acts for a token only once the site `from` is done with the one `distance` before.
#[derive(Clone, Copy)]
pub struct Wait {
    pub from: Value,
    pub to: Value,
    /// Which loop around both the tokens belong to, counted from the outermost. Outside all loops it is 0.
    pub depth: usize,
    pub distance: u32,
    /// Some launches do without it, so it implies only others of its kind.
    pub is_optional: bool,
}

/// Whether each wait is needed.
pub fn needed(waits: &[Wait]) -> Vec<bool> {
    // By kind, from those that imply the most, and then by the site that waits.
    let mut kinds: [SecondaryMap<Value, Vec<usize>>; 3] = Default::default();
    for (at, wait) in waits.iter().enumerate() {
        kinds[usize::from(wait.distance > 0) + usize::from(wait.is_optional)][wait.to].push(at);
    }
    let (mut search, mut is_needed) = (Search::default(), vec![false; waits.len()]);
    for of_site in kinds.iter_mut().flat_map(SecondaryMap::values_mut) {
        of_site.sort_by_key(|&at| (Reverse(waits[at].depth), waits[at].distance, Reverse(waits[at].from)));
        for of_scope in of_site.chunk_by(|&a, &b| waits[a].depth == waits[b].depth) {
            search.begin(waits[of_scope[0]], STEPS_PER_WAIT * of_scope.len());
            of_scope.iter().for_each(|&at| is_needed[at] = search.keep_unless_implied(waits[at]));
        }
    }
    is_needed
}

/// A way back from the site that waits.
#[derive(Clone, Copy)]
struct Path {
    site: Value,
    distance: u32,
    /// Until it has left the inner loop that it started in, it says nothing of that loop's other runs.
    has_left: bool,
}

/// Goes back from one site along the waits that are kept.
#[derive(Default)]
struct Search {
    kept: SecondaryMap<Value, Vec<Wait>>,
    /// For each site, by `has_left`: the number of the last search to reach it, and the least distance that it did so at.
    reached: SecondaryMap<Value, [(u32, u32); 2]>,
    number: u32,
    depth: usize,
    steps_left: usize,
}

impl Search {
    fn begin(&mut self, first: Wait, steps: usize) {
        (self.number, self.depth, self.steps_left) = (self.number + 1, first.depth, steps);
        self.follow(Path { site: first.to, distance: 0, has_left: false });
    }

    fn keep_unless_implied(&mut self, wait: Wait) -> bool {
        let is_needed = self.follow(Path { site: wait.from, distance: wait.distance, has_left: true });
        self.kept[wait.to].extend(Some(wait).filter(|_| is_needed));
        is_needed
    }

    /// Notes a path, and gives whether none as good is known.
    fn reach(&mut self, path: Path) -> bool {
        let best = &mut self.reached[path.site][usize::from(path.has_left)];
        let is_new = best.0 != self.number || path.distance < best.1;
        *best = if is_new { (self.number, path.distance) } else { *best };
        is_new
    }

    /// Gives whether the path is new, in which case it is taken further.
    fn follow(&mut self, first: Path) -> bool {
        if !self.reach(first) {
            return false;
        }
        let mut pending = vec![first];
        while let Some(path) = pending.pop() {
            let steps = self.kept[path.site].len().min(self.steps_left);
            self.steps_left -= steps;
            for at in (0..steps).rev() {
                let Wait { from, depth, distance, .. } = self.kept[path.site][at];
                // An order within each iteration of an inner loop holds for its first and for its last.
                let applies = depth == self.depth || depth > self.depth && distance == 0;
                let has_left = path.has_left || depth == self.depth;
                let further = Path { site: from, distance: path.distance.saturating_add(distance), has_left };
                pending.extend(Some(further).filter(|_| applies && self.reach(further)));
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(from: u32, to: u32, distance: u32, is_optional: bool) -> Wait {
        Wait { from: Value::from_u32(from), to: Value::from_u32(to), depth: 2, distance, is_optional }
    }

    #[test]
    fn all_pairs_come_down_to_one_ring() {
        let pairs = || (0..200).flat_map(|from| (0..200).map(move |to| (from, to)));
        let direct = pairs().filter(|(from, to)| from < to).map(|(from, to)| wait(from, to, 0, false));
        let carried = |depth| pairs().map(move |(from, to)| Wait { depth, ..wait(from, to, 1, false) });
        let waits: Vec<_> = direct.chain(carried(2)).chain(carried(1)).collect();
        let kept: Vec<_> = waits.iter().zip(needed(&waits)).filter(|(_, is_needed)| *is_needed).collect();
        assert_eq!([1, 2].map(|depth| kept.iter().filter(|(wait, _)| wait.depth == depth).count()), [1, 200]);
    }

    #[test]
    fn an_inner_loop_alone_does_not_order_its_runs() {
        assert_eq!(needed(&[wait(0, 1, 0, false), Wait { depth: 1, ..wait(0, 1, 1, false) }]), [true, true]);
    }

    #[test]
    fn what_is_dropped_follows_from_what_is_kept() {
        const SITES: usize = 7;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut any = |_| {
                let [from, to] = [(); 2].map(|()| random.u32(..SITES as u32));
                let distance = random.u32(u32::from(from >= to)..4);
                wait(from, to, distance, distance > 0 && random.bool())
            };
            let waits: Vec<_> = (0..25).map(&mut any).collect();
            let is_needed = needed(&waits);
            for with_optional in [false, true] {
                let holds = |wait: &Wait| with_optional || !wait.is_optional;
                let ends = |wait: &Wait| [wait.from, wait.to].map(|site| site.as_u32() as usize);
                let mut least = [[99; SITES]; SITES];
                for (kept, _) in waits.iter().zip(&is_needed).filter(|&(wait, &is_needed)| is_needed && holds(wait)) {
                    let [from, to] = ends(kept);
                    least[from][to] = least[from][to].min(kept.distance);
                }
                for step in 0..SITES.pow(3) {
                    let (between, from, to) = (step / SITES / SITES, step / SITES % SITES, step % SITES);
                    least[from][to] = least[from][to].min(least[from][between] + least[between][to]);
                }
                assert!(waits.iter().filter(|it| holds(it)).all(|it| least[ends(it)[0]][ends(it)[1]] <= it.distance));
            }
        }
    }
}
