//! Builds a loop over work-items for each region, and the arrays that hold each work-item's state between them.

use super::grid::{Grid, Item};
use super::regions::{Class, Region, Regions};
use super::{DEFAULT_GROUP_LIMIT, Purpose, Ways};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::*;
use std::collections::BTreeMap;

const MAX_ARRAY_BYTES: u32 = 1 << 30;

pub fn run(kernel: &Kernel, purpose: Purpose, ways: Ways) -> Result<Kernel, Diagnostic> {
    let mut regions = Regions::of(kernel);
    for at in (0..regions.all.len()).filter(|_| purpose == Purpose::Checking) {
        if let Some(barrier) = regions.all[at].before.filter(|&value| kernel[value].op == Op::Barrier) {
            regions.import(at, kernel[barrier].args[0]);
        }
    }
    let limit = kernel.signature.group_limit().unwrap_or(DEFAULT_GROUP_LIMIT);
    let lasting = lasting_arrays(kernel, &regions);
    if let Some((&id, _)) = lasting.iter().find(|(_, stride)| stride.saturating_mul(limit) > MAX_ARRAY_BYTES) {
        let Memory { name, pos, .. } = &kernel.memories[id];
        let message =
            format!("`{name}` lives across a barrier, and {limit} copies of it exceed {MAX_ARRAY_BYTES} bytes");
        return Err(Diagnostic::error("limit", *pos, message, "shrink it, or set a smaller `max_work_group_size`"));
    }
    let live = kernel.liveness();
    let knows_its_group = regions.all.len() > 1
        || ways.units > 1
        || kernel.insts.iter().any(|(value, inst)| {
            let is_local = inst.access().is_some_and(|access| kernel.memories[access.memory].space == Space::Local);
            live[value] && (is_local || matches!(inst.op, Op::WorkId(WorkId::Local | WorkId::Group, _)))
        });
    Ok(kernel.rewritten(|rewriter| {
        let ir = rewriter.new;
        let arrays = Arrays::new(ir, kernel, &regions, lasting, limit, ways.lanes);
        Grid::cover(ir, purpose, ways, knows_its_group, |grid| {
            let memories = ir.kernel().memories.clone();
            for (id, _) in memories.iter().filter(|(_, memory)| knows_its_group && memory.space == Space::Local) {
                ir.push(Op::Declare(id), &[ir.flag(true)], 0);
            }
            let (is_first, made) = Default::default();
            let (regions, arrays, group) = (&regions, &arrays, grid.group);
            Splitter { regions, arrays, purpose, group, item: None, is_first, made }.scope(rewriter, grid, None, None);
        });
    }))
}

/// The private arrays whose contents can cross a barrier, each with the bytes between two work-items' copies.
fn lasting_arrays(kernel: &Kernel, regions: &Regions) -> BTreeMap<MemoryId, u32> {
    let (mut users, mut declared) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashSet::default());
    let mut aligns = FxHashMap::default();
    for (at, region) in regions.all.iter().enumerate() {
        for value in regions.walk(region) {
            if let Some(access) = kernel[value].access() {
                users.entry(access.memory).or_default().insert(at);
                let align = aligns.entry(access.memory).or_insert(1);
                *align = access.align.max(*align);
            } else if let Op::Declare(memory) = kernel[value].op {
                declared.insert((memory, at));
            }
        }
    }
    users.retain(|&id, users| {
        let is_revisited = |&at: &usize| regions.all[at].scope.is_some() && !declared.contains(&(id, at));
        kernel.memories[id].space == Space::Private && (users.len() > 1 || users.iter().any(is_revisited))
    });
    users.keys().map(|&id| (id, kernel.memories[id].bytes.next_multiple_of(aligns[&id]))).collect()
}

struct Arrays {
    /// For values, and for the instruction of each divergent loop: whether the work-item is still in it.
    slots: BTreeMap<Value, Access>,
    lasting: BTreeMap<MemoryId, u32>,
    /// Each lane after the first has its own copy of the other private arrays.
    of_lane: FxHashMap<(MemoryId, u32), MemoryId>,
}

impl Arrays {
    fn new(
        ir: &Builder,
        kernel: &Kernel,
        regions: &Regions,
        lasting: BTreeMap<MemoryId, u32>,
        limit: u32,
        lanes: u32,
    ) -> Self {
        let new = &mut *ir.kernel_mut();
        let exported = regions.all.iter().flat_map(|region| region.exports.iter().map(|&(array, _)| array));
        let is_divergent = |value: &Value| matches!(kernel[*value].op, Op::Loop(id) if regions.is_divergent(id));
        let mut slots = BTreeMap::new();
        for value in exported.chain(regions.all.iter().filter_map(|region| region.before).filter(is_divergent)) {
            let Inst { pos, width, name, .. } = &kernel[value];
            let word = width.div_ceil(8).next_power_of_two();
            slots.entry(value).or_insert_with(|| {
                let what = name.as_ref().map_or(format!("value of line {}", pos.line), |name| name.to_string());
                let memory = new.memories.push(Memory {
                    name: format!("{what} across a barrier"),
                    pos: *pos,
                    space: Space::Local,
                    bytes: word * limit,
                    strides: vec![word],
                    attributes: Attributes::default(),
                });
                Access { memory, align: word, ordered: false }
            });
        }
        for (&id, &stride) in &lasting {
            let memory = &mut new.memories[id];
            (memory.space, memory.bytes) = (Space::Local, stride * limit);
            memory.strides.insert(0, stride);
        }
        let mut of_lane = FxHashMap::default();
        for (id, memory) in kernel.memories.iter() {
            if new.memories[id].space == Space::Private {
                of_lane.extend((1..lanes).map(|lane| ((id, lane), new.memories.push(memory.clone()))));
            }
        }
        if !(slots.is_empty() && lasting.is_empty()) && new.signature.group_limit().is_none() {
            new.signature.attributes.0.push(Attribute {
                name: "max_work_group_size".into(),
                numbers: vec![limit.into()],
                texts: Vec::new(),
                memories: Vec::new(),
                pos: new.signature.pos,
            });
        }
        Self { slots, lasting, of_lane }
    }
}

struct Splitter<'a, 's> {
    regions: &'s Regions<'s>,
    arrays: &'s Arrays,
    purpose: Purpose,
    group: [Expr<'a>; 3],
    /// The work-item whose code is being built, and the values that it has.
    item: Option<(Item<'a>, FxHashSet<Value>)>,
    /// For each shared loop, whether this is its first iteration.
    is_first: FxHashMap<Scope, Expr<'a>>,
    /// The uniform values that exist.
    made: FxHashSet<Value>,
}

impl<'a> Splitter<'a, '_> {
    /// `mask` is the innermost divergent loop around it. The result is whether any work-item asks to go round again.
    fn scope(&mut self, rewriter: &mut Rewriter<'a>, grid: &Grid<'a>, scope: Scope, mask: Option<Value>) -> Expr<'a> {
        let (kernel, ir, regions) = (rewriter.old, rewriter.new, self.regions);
        let mut any = ir.flag(false);
        for region in regions.all.iter().filter(|region| region.scope == scope) {
            let first = region.values.first().filter(|_| regions.all.len() > 1);
            ir.at(first.map_or(kernel.signature.pos, |&value| kernel[value].pos));
            any = grid.any_item(|item| self.region(rewriter, region, item, mask));
            let Some(next) = region.before else { continue };
            ir.at(kernel[next].pos);
            match kernel[next].op {
                Op::Loop(id) => self.shared_loop(rewriter, grid, id, mask, any),
                _ => _ = ir.push(Op::Barrier, &[ir.flag(true)], 0),
            }
        }
        any
    }

    fn shared_loop(
        &mut self,
        rewriter: &mut Rewriter<'a>,
        grid: &Grid<'a>,
        id: LoopId,
        mask: Option<Value>,
        any_enters: Expr<'a>,
    ) {
        let (kernel, ir, inst) = (rewriter.old, rewriter.new, rewriter.old.loop_inst(id));
        let mut pragmas = kernel.loops[id].pragmas.clone();
        // Its promise was about one work-item's iterations.
        pragmas.0.retain(|pragma| pragma.name != "ivdep");
        ir.open_loop(kernel.loops[id].pos, kernel.loops[id].kind, pragmas);
        let is_first = ir.carried(ir.flag(true));
        ir.set_next(is_first, ir.flag(false));
        self.is_first.insert(Some(id), is_first);
        let mut uniform = self.regions.carried(id);
        uniform.retain(|&carried| self.regions.classes[carried] == Class::Uniform);
        for &carried in &uniform {
            let initial = self.fetch(rewriter, kernel[carried].args[0]);
            rewriter.set(carried, ir.carried(initial));
            self.made.insert(carried);
        }
        let is_divergent = self.regions.is_divergent(id);
        let any_stays = self.scope(rewriter, grid, Some(id), if is_divergent { Some(inst) } else { mask });
        for &carried in &uniform {
            ir.set_next(rewriter.get(carried), self.fetch(rewriter, kernel[carried].args[1]));
        }
        if is_divergent {
            ir.close_loop(any_enters, any_stays, None);
        } else {
            let [predicate, again] = [0, 1].map(|at| self.fetch(rewriter, kernel[inst].args[at]));
            let repeats = kernel.repeats(id).filter(|&repeats| self.regions.classes[repeats] == Class::Uniform);
            ir.close_loop(predicate, again, repeats.map(|repeats| self.fetch(rewriter, repeats)));
        }
    }

    /// The result is whether the work-item is in the divergent loop that starts or repeats next.
    fn region(
        &mut self,
        rewriter: &mut Rewriter<'a>,
        region: &Region,
        item: Item<'a>,
        mask: Option<Value>,
    ) -> Expr<'a> {
        let (kernel, ir) = (rewriter.old, rewriter.new);
        let always = ir.flag(true);
        self.item = Some((item, FxHashSet::default()));
        let guard = mask.map_or(always, |mask| self.load(ir, mask, 1));
        region.imports.iter().for_each(|&value| _ = self.fetch(rewriter, value));
        rewriter.guard = guard;
        for &value in &region.values {
            ir.at(kernel[value].pos);
            self.rewrite(rewriter, value);
        }
        rewriter.guard = always;
        region.exports.iter().for_each(|&(array, value)| self.store(ir, array, guard, rewriter.get(value)));
        let test = region.before.map(|inst| (inst, 0)).or(region.scope.map(|id| (kernel.loop_inst(id), 1)));
        let mut goes_in = ir.flag(false);
        match test {
            Some((inst, at)) if self.arrays.slots.contains_key(&inst) => {
                goes_in = guard & rewriter.get(kernel[inst].args[at]);
                self.store(ir, inst, always, goes_in);
            }
            Some((inst, _)) if kernel[inst].op == Op::Barrier && self.purpose == Purpose::Checking => {
                ir.at(kernel[inst].pos);
                ir.push(Op::Barrier, &[guard & rewriter.predicate(inst)], 0);
            }
            _ => {}
        }
        self.item = None;
        goes_in
    }

    /// Makes a value from outside the current region.
    fn fetch(&mut self, rewriter: &mut Rewriter<'a>, value: Value) -> Expr<'a> {
        let (inst, ir, class) = (&rewriter.old[value], rewriter.new, self.regions.classes[value]);
        let made = match &mut self.item {
            Some((_, made)) if class != Class::Uniform => made,
            _ => &mut self.made,
        };
        if !made.insert(value) {
            return rewriter.get(value);
        }
        ir.at(inst.pos);
        match class {
            Class::Pinned(_) => rewriter.set(value, self.load(ir, value, inst.width)),
            Class::Stored(array) => {
                let mut held = self.load(ir, array, inst.width);
                if inst.op == Op::Carried && self.regions.is_free(inst.args[0]) {
                    let initial = self.fetch(rewriter, inst.args[0]);
                    held = self.is_first[&inst.scope].select(initial, held);
                }
                rewriter.set(value, held);
            }
            _ => {
                inst.args.iter().for_each(|&arg| _ = self.fetch(rewriter, arg));
                ir.at(inst.pos);
                self.rewrite(rewriter, value);
            }
        }
        rewriter.get(value)
    }

    fn item(&self) -> Item<'a> {
        self.item.as_ref().expect("only uniform values are made outside a region").0
    }

    fn offset(&self, stride: u32) -> Expr<'a> {
        self.item().index * self.item().index.like(stride.into())
    }

    fn load(&self, ir: &'a Builder, array: Value, width: u32) -> Expr<'a> {
        let slot = self.arrays.slots[&array];
        ir.load(slot, ir.flag(true), self.offset(slot.align), slot.align * 8).resize(width)
    }

    fn store(&self, ir: &Builder, array: Value, predicate: Expr, data: Expr) {
        let slot = self.arrays.slots[&array];
        ir.store(slot, predicate, self.offset(slot.align), data.resize(slot.align * 8));
    }

    fn memory(&self, id: MemoryId) -> MemoryId {
        self.arrays.of_lane.get(&(id, self.item().lane)).copied().unwrap_or(id)
    }
}

impl<'a> Pass<'a> for Splitter<'a, '_> {
    fn rewrite(&mut self, rewriter: &mut Rewriter<'a>, value: Value) {
        let (inst, ir) = (&rewriter.old[value], rewriter.new);
        match inst.op {
            Op::WorkId(WorkId::Global, axis) => rewriter.set(value, self.item().global[axis as usize]),
            Op::WorkId(WorkId::Local, axis) => rewriter.set(value, self.item().local[axis as usize]),
            Op::WorkId(WorkId::Group, axis) => rewriter.set(value, self.group[axis as usize]),
            Op::Declare(id) if ir.kernel().memories[id].space == Space::Local => {}
            Op::Declare(id) => _ = ir.push(Op::Declare(self.memory(id)), &rewriter.args(value), 0),
            Op::Load(access) | Op::Store(access) if rewriter.old.memories[access.memory].space == Space::Private => {
                let mut args = rewriter.args(value);
                if let Some(&stride) = self.arrays.lasting.get(&access.memory) {
                    args[1] = self.offset(stride) + args[1];
                }
                let access = Access { memory: self.memory(access.memory), ..access };
                match args[..] {
                    [predicate, offset, data] => ir.store(access, predicate, offset, data),
                    _ => rewriter.set(value, ir.load(access, args[0], args[1], inst.width)),
                }
            }
            _ => rewriter.copy(self, value),
        }
    }
}
