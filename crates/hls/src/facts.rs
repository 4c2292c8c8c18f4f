//! What is known about a kernel before any hardware is chosen.

use crate::coalesce::{self, Group};
use crate::sites::{self, Site};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_board::Board;
use sluice_ir::*;
use sluice_opt::affine::{Affine, Polynomial};
use sluice_opt::dependence::{Dependence, Pair, dependences};

pub struct Facts {
    /// Shaped for hardware. Every value below is one of its.
    pub kernel: Kernel,
    pub dependences: Vec<Dependence>,
    /// The accesses that depend on a store of their own body.
    pub fed_in_body: FxHashSet<Value>,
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
}

/// The offsets that an access goes through.
pub struct Pattern {
    pub offset: Polynomial,
    pub align: u32,
    /// The likely bytes from one iteration to the next.
    pub stride: Option<i32>,
}

impl Facts {
    pub fn gather(source: &Kernel, board: &Board) -> Result<Self, Diagnostic> {
        let (kernel, affine) = (sluice_opt::shape_for_hardware(source), Affine::new(source));
        let shaped: FxHashMap<Value, Value> =
            kernel.insts.iter().filter_map(|(value, inst)| Some((inst.origin?, value))).collect();
        let mut lags = FxHashMap::default();
        let mut translate = |old: Dependence| {
            let (from, to) = (*shaped.get(&old.from)?, *shaped.get(&old.to)?);
            let Some((id, distance)) = old.carrier else { return Some(Dependence { from, to, ..old }) };
            if source[old.from].scope == source[old.to].scope && source[old.from].scope != Some(id) {
                let pair = Pair { affine: &affine, from: old.from, to: old.to, same_memory: !old.unless_distinct };
                lags.extend(pair.lag_between_runs().map(|lag| ((from, to), lag)));
            }
            let Op::Loop(id) = kernel[*shaped.get(&source.loop_inst(id))?].op else { return None };
            Some(Dependence { from, to, carrier: Some((id, distance)), ..old })
        };
        let possible = dependences(&affine)?.into_iter().filter(|pair| !crate::memory::is_void(&affine, pair));
        let dependences: Vec<_> = possible.filter_map(&mut translate).collect();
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
        Ok(Self {
            accesses: kernel.accesses(),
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
