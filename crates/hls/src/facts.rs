//! What is known about a kernel before any hardware is chosen.

use crate::coalesce::{self, Group};
use crate::sites::{self, Site};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_board::Board;
use sluice_ir::*;
use sluice_opt::affine::{Affine, Polynomial};
use sluice_opt::dependence::{Dependence, Pair, dependences};

/// Each load of an array is compared with each store that feeds it, so the logic grows with their product.
const MAX_FEEDERS: usize = 32;

pub struct Facts {
    /// Shaped for hardware. Every value below is one of its.
    pub kernel: Kernel,
    pub dependences: Vec<Dependence>,
    /// The accesses that depend on a store of their own body.
    pub fed_in_body: FxHashSet<Value>,
    /// The stores of a loop's own body to an on-chip memory, in program order, if they are few and no inner loop can
    /// overwrite them.
    pub feeders: FxHashMap<(MemoryId, Scope), Vec<Value>>,
    /// For each loop, the on-chip memories in which its own body has a dependence, each with a loop that carries one.
    pub carriers: SecondaryMap<LoopId, FxHashSet<(MemoryId, LoopId)>>,
    /// For two accesses of one loop that meet only in different runs of it, see [`Pair::lag_between_runs`].
    pub lags: FxHashMap<(Value, Value), i64>,
    pub accesses: SecondaryMap<MemoryId, Vec<Value>>,
    /// The loops with a store whose order matters from one run to the next.
    pub overwriters: Vec<LoopId>,
    /// The loops that may do nothing but wait.
    pub spinning: Vec<LoopId>,
    /// The global accesses that share a load or store unit.
    pub groups: Vec<Group>,
    pub group_of: FxHashMap<Value, usize>,
    pub sites: Vec<Site>,
    pub site_of: FxHashMap<Value, usize>,
    /// How many sites each channel has.
    pub sites_on: SecondaryMap<ChannelId, usize>,
}

/// The offsets that an access goes through.
pub struct Pattern {
    pub offset: Polynomial,
    pub align: u32,
    /// The likely bytes from one iteration to the next.
    pub stride: Option<i32>,
}

fn feeders(kernel: &Kernel, accesses: &SecondaryMap<MemoryId, Vec<Value>>) -> FxHashMap<(MemoryId, Scope), Vec<Value>> {
    let (mut feeders, mut overwritten) = (FxHashMap::<_, Vec<Value>>::default(), FxHashSet::default());
    for (memory, accesses) in accesses.iter().filter(|(memory, _)| !kernel.memories[*memory].is_global()) {
        for &store in accesses.iter().filter(|&&access| kernel[access].is_store()) {
            feeders.entry((memory, kernel[store].scope)).or_default().push(store);
            overwritten.extend(kernel.enclosing(kernel[store].scope).skip(1).map(|outer| (memory, Some(outer))));
        }
    }
    feeders.retain(|key, stores| stores.len() <= MAX_FEEDERS && !overwritten.contains(key));
    feeders
}

fn carriers(kernel: &Kernel, dependences: &[Dependence]) -> SecondaryMap<LoopId, FxHashSet<(MemoryId, LoopId)>> {
    let mut carriers = SecondaryMap::<LoopId, FxHashSet<_>>::new();
    for &Dependence { from, to, carrier, .. } in dependences {
        let memory = kernel[from].access().map(|it| it.memory).filter(|&id| !kernel.memories[id].is_global());
        if let Some(id) = kernel[from].scope.filter(|_| kernel[from].scope == kernel[to].scope) {
            carriers[id].extend(memory.zip(carrier.map(|(carrier, _)| carrier)));
        }
    }
    carriers
}

impl Facts {
    pub fn gather(source: &Kernel, board: &Board) -> Result<Self, Diagnostic> {
        let (kernel, affine) = (sluice_opt::shape_for_hardware(source), Affine::new(source));
        let shaped: FxHashMap<Value, Value> =
            kernel.insts.iter().filter_map(|(value, inst)| Some((inst.origin?, value))).collect();
        let (mut lags, mut may_lag) = (FxHashMap::default(), SecondaryMap::new());
        for (_, accesses) in source.accesses().iter().filter(|(memory, _)| !source.memories[*memory].is_global()) {
            accesses.iter().for_each(|&access| may_lag[access] = coalesce::is_affine(&affine, &affine.offset(access)));
        }
        let mut translate = |old: Dependence| {
            let (from, to) = (*shaped.get(&old.from)?, *shaped.get(&old.to)?);
            let Some((id, distance)) = old.carrier else { return Some(Dependence { from, to, ..old }) };
            let scope = source[old.from].scope;
            if scope == source[old.to].scope && scope != Some(id) && may_lag[old.from] && may_lag[old.to] {
                let pair = Pair { affine: &affine, from: old.from, to: old.to, same_memory: !old.unless_distinct };
                lags.extend(pair.lag_between_runs().map(|lag| ((from, to), lag)));
            }
            let Op::Loop(id) = kernel[*shaped.get(&source.loop_inst(id))?].op else { return None };
            Some(Dependence { from, to, carrier: Some((id, distance)), ..old })
        };
        let dependences: Vec<_> = dependences(&affine)?.into_iter().filter_map(&mut translate).collect();
        let is_in_body = |it: &&Dependence| kernel[it.from].is_store() && kernel[it.from].scope == kernel[it.to].scope;
        let fed_in_body = dependences.iter().filter(is_in_body).map(|dependence| dependence.to).collect();
        let source_loop = |id: LoopId| match source[kernel[kernel.loop_inst(id)].origin?].op {
            Op::Loop(old) => Some(old),
            _ => None,
        };
        let overwrites = |old: LoopId| {
            let spans_runs = |value| sluice_opt::dependence::spans_runs(&affine, value, old);
            source.walk(Some(old)).into_iter().any(|value| source[value].is_store() && spans_runs(value))
        };
        let loops = || kernel.all_loops().into_iter();
        let overwriters = loops().filter(|&id| source_loop(id).is_none_or(overwrites)).collect();
        let spinning =
            loops().filter(|&id| source_loop(id).is_some_and(|old| sluice_opt::spins(source, old))).collect();
        let pattern = |value: Value| {
            let old = kernel[value].origin.expect("accesses keep their origin");
            let offset = affine.offset(old);
            let align = affine.alignment(&offset).max(source[old].access().map_or(1, |access| access.align));
            Pattern { stride: source[old].scope.map_or(Some(0), |id| affine.likely_stride(&offset, id)), align, offset }
        };
        let groups = coalesce::groups(&kernel, &dependences, pattern, &affine, &board.memory);
        let group_of = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.lanes.iter().map(move |lane| (lane.access, index)))
            .collect();
        let sites = sites::find(&kernel);
        let site_of = sites
            .iter()
            .enumerate()
            .flat_map(|(index, site)| site.calls.iter().map(move |&call| (call, index)))
            .collect();
        let (accesses, mut sites_on) = (kernel.accesses(), SecondaryMap::new());
        sites.iter().for_each(|site| sites_on[site.call.channel] += 1);
        Ok(Self {
            feeders: feeders(&kernel, &accesses),
            carriers: carriers(&kernel, &dependences),
            accesses,
            kernel,
            dependences,
            fed_in_body,
            lags,
            overwriters,
            spinning,
            groups,
            group_of,
            sites,
            site_of,
            sites_on,
        })
    }

    pub fn memory_of(&self, access: Value) -> MemoryId {
        self.kernel[access].access().expect("it is an access").memory
    }

    pub fn is_on_chip(&self, access: Value) -> bool {
        !self.kernel.memories[self.memory_of(access)].is_global()
    }

    /// The number of a loop's iterations, where it is a constant.
    pub fn trips(&self, id: LoopId) -> Option<u64> {
        Some(self.kernel.constant_u64(self.kernel.repeats(id)?)?.saturating_add(1))
    }

    /// Whether the loop starts only once in a launch.
    pub fn runs_once(&self, id: LoopId) -> bool {
        self.kernel.loops[id].parent.is_none()
    }
}
