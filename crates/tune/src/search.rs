//! Chooses the candidates to measure. It climbs: all neighbours of a point are measured at once, then their gains are
//! tried together, and the best of these is the next point.

use crate::budget::{Budget, shares};
use crate::front::{Candidate, Front};
use crate::trial::{Measured, Sample, Trial, Verdict, digest};
use crate::{Farm, clock};
use sluice_compiler::tuning::{Kind, Knob, Tuning};
use sluice_compiler::{Binary, Log};
use sluice_ir::{Kernel, NdRange, Program};
use sluice_report::{Area, Report};
use std::collections::BTreeMap;

/// A candidate with twice the area must be about 3% faster.
const AREA_EXPONENT: f64 = 0.04;
/// The least gain that a step must bring.
const LEAST_GAIN: f64 = 1.01;
/// A design that is modelled to be this much slower than the fastest is not routed.
const HOPELESS: f64 = 1.6;
/// A design that routes below this share of its clock is scheduled again for a lower one.
const CLOCK_MISS: f64 = 0.9;

pub struct Effort {
    /// Whether the clock is searched too.
    pub varies_clock: bool,
    /// How many points of the whole space to measure before climbing.
    pub sweep: usize,
    /// The climb stops once it has measured this many.
    pub trials: usize,
    pub finalists: usize,
    /// The processor time that a trial may take, and that each tool of a route may.
    pub trial_seconds: u32,
    pub route_seconds: u32,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    /// For each knob, its place among the values, from 1. At 0 it is left alone.
    steps: Vec<usize>,
    /// Its place in the ladder.
    clock: usize,
    routes: bool,
}

impl Point {
    fn with(&self, knob: usize, step: usize) -> Self {
        let mut point = self.clone();
        point.steps[knob] = step;
        point
    }
}

pub struct Search<'a> {
    farm: &'a Farm,
    effort: Effort,
    /// Is given a line for each trial.
    progress: &'a dyn Fn(&str),
    untouched: Trial,
    capacity: Area,
    knobs: Vec<(String, Knob)>,
    clocks: Vec<f64>,
    measured: BTreeMap<Point, Verdict>,
}

impl<'a> Search<'a> {
    /// `program` and `report` are those of the untuned `binary`.
    pub fn new(
        (binary, program, report): (&Binary, &Program, &Report),
        sample: Sample,
        budget: &Budget,
        mut effort: Effort,
        farm: &'a Farm,
        progress: &'a dyn Fn(&str),
    ) -> Result<Self, String> {
        if let Some(channel) = program.channels.values().find(|channel| channel.io.is_some() || channel.is_host_pipe) {
            let fix = "feed and drain it with kernels that use buffers";
            return Err(format!("what passes through `{}` cannot be checked\n  fix: {fix}", channel.name));
        }
        let (board, script) = (binary.board()?, sample.script()?);
        let data = digest(&script.bind(program)?);
        let range = |kernel: &Kernel| {
            let call = script.stages.iter().flatten().find(|call| call.kernel == kernel.signature.name);
            call.map(|call| call.range).or(kernel.signature.compute_id.map(|_| NdRange::TASK))
        };
        let knobs = binary.knobs(range, &mut Log::default()).unwrap_or_default();
        let may_reassociate = program.kernels.iter().any(|kernel| kernel.insts.values().any(|inst| inst.is_relaxed));
        let expected = Some(sample.emulate(binary)?).filter(|_| !may_reassociate);
        if board.device.nextpnr.is_empty() {
            effort.finalists = 0;
        } else if effort.finalists > 0 {
            let advice = |error| error + "\n  or give `--finalists 0`, to route nothing";
            sluice_flow::tool::YOSYS.command().and(sluice_flow::tool::NEXTPNR.command()).map_err(advice)?;
        }
        let built = std::fs::metadata(&farm.worker.0).and_then(|file| file.modified());
        let untouched = Trial {
            binary: binary.clone(),
            sample,
            data,
            expected,
            limit: budget.of(&report.capacity),
            routes: false,
            tool: format!("{} {:?}", env!("CARGO_PKG_VERSION"), built.ok()),
        };
        let clocks = if effort.varies_clock { clock::ladder(&board) } else { vec![board.clock_mhz] };
        Ok(Self {
            farm,
            effort,
            progress,
            untouched,
            capacity: report.capacity,
            knobs,
            clocks,
            measured: BTreeMap::new(),
        })
    }

    pub fn run(mut self) -> Result<Front, String> {
        let usual = self.clocks.iter().position(|&clock| clock == self.untouched.binary.clock_mhz).unwrap_or(0);
        let untouched = Point { steps: vec![0; self.knobs.len()], clock: usual, routes: false };
        self.measure([untouched.clone()].into_iter().chain(self.sweep()).collect())?;
        // At a high clock, unrolling tends to cost II, which would end the climb. So the clock comes second.
        let starts = [Some(self.enabled(&untouched)), Some(untouched.clone()), self.best(self.measured.keys())];
        starts.into_iter().flatten().try_for_each(|start| self.climb(start))?;
        let Some(best) = self.best(self.measured.keys()) else {
            let reason = self.measured[&untouched].as_ref().err().cloned().unwrap_or_default();
            return Err(format!("no candidate is of use; for the untouched source: {reason}"));
        };
        self.try_clocks(&untouched)?;
        self.try_clocks(&best)?;
        let retimed = self.best(self.measured.keys()).unwrap_or(best);
        self.climb(retimed)?;
        self.route_finalists()?;
        let routes = || self.measured.keys().filter(|point| point.routes);
        let fastest = self.best(routes());
        let is_close =
            |point: &Point| fastest.as_ref().is_some_and(|it| self.cost(point) * CLOCK_MISS <= self.cost(it));
        let routed = self.best(routes().filter(|point| self.meets_clock(point))).filter(is_close).or(fastest);
        let failed_route = self.measured.iter().find(|(point, _)| point.routes && routed.is_none());
        if let Some((_, Err(reason))) = failed_route {
            return Err(format!(
                "no finalist could be routed: {reason}\n  fix: give a smaller `--budget`, or more `--route-seconds`"
            ));
        }
        let chosen = routed.or(self.best(self.measured.keys())).and_then(|point| self.candidate(&point));
        let candidates = self.measured.keys().filter_map(|point| self.candidate(point)).collect();
        Ok(Front::new(candidates, chosen.expect("one is of use"), self.candidate(&untouched), self.measured.len()))
    }

    fn tuning(&self, point: &Point) -> Tuning {
        let mut tuning = Tuning::new();
        for ((kernel, knob), &step) in self.knobs.iter().zip(&point.steps).filter(|(_, step)| **step > 0) {
            let of_kind = tuning.entry(kernel.clone()).or_default().entry(knob.kind).or_default();
            of_kind.insert(knob.subject.clone(), knob.values[step - 1]);
        }
        tuning
    }

    fn result(&self, point: &Point) -> Option<&Measured> {
        self.measured.get(point)?.as_ref().ok()
    }

    fn candidate(&self, point: &Point) -> Option<Candidate> {
        let measured = self.result(point)?.clone();
        let share = shares(&measured.area, &self.capacity).into_iter().fold(0.0, f64::max);
        Some(Candidate { tuning: self.tuning(point), clock_mhz: self.clocks[point.clock], share, measured })
    }

    /// Less is better.
    fn cost(&self, point: &Point) -> f64 {
        let cost = |it: &Measured| {
            it.microseconds() * shares(&it.area, &self.capacity).iter().sum::<f64>().powf(AREA_EXPONENT)
        };
        self.result(point).map_or(f64::INFINITY, cost)
    }

    fn best<'p>(&self, points: impl IntoIterator<Item = &'p Point>) -> Option<Point> {
        let useful = points.into_iter().filter(|point| self.result(point).is_some());
        useful.min_by(|a, b| self.cost(a).total_cmp(&self.cost(b))).cloned()
    }

    fn measure(&mut self, mut points: Vec<Point>) -> Result<(), String> {
        points.sort();
        points.dedup();
        points.retain(|point| !self.measured.contains_key(point));
        let trial = |point: &Point| {
            let (tuning, clock_mhz) = (self.tuning(point), self.clocks[point.clock]);
            let binary = Binary { tuning, clock_mhz, ..self.untouched.binary.clone() };
            Trial { binary, routes: point.routes, ..self.untouched.clone() }
        };
        let (trials, total): (Vec<_>, _) = (points.iter().map(trial).collect(), self.measured.len() + points.len());
        let describe = |trial: &Trial| crate::front::describe(&trial.binary.tuning, trial.binary.clock_mhz);
        trials.iter().filter(|it| it.routes).for_each(|it| (self.progress)(&format!("Routing: {}", describe(it))));
        let seconds =
            if trials.iter().any(|it| it.routes) { self.effort.route_seconds } else { self.effort.trial_seconds };
        self.farm.run(&trials, seconds, |index, verdict, was_known| {
            let outcome = verdict.as_ref().map_or_else(Clone::clone, |it| {
                let routed = if it.is_routed { format!(", routed at {:.0} MHz", it.mhz) } else { String::new() };
                format!("{:.2} us, {} LUTs{routed}", it.microseconds(), it.area.luts)
            });
            self.measured.insert(points[index].clone(), verdict);
            let (count, resumed) = (self.measured.len(), if was_known { " (resumed)" } else { "" });
            (self.progress)(&format!("[{count}/{total}] {}: {outcome}{resumed}", describe(&trials[index])));
        })
    }

    /// Random points, the same each time.
    fn sweep(&self) -> Vec<Point> {
        let mut random = fastrand::Rng::with_seed(1);
        let point = |_| Point {
            steps: self.knobs.iter().map(|(_, knob)| random.usize(..=knob.values.len())).collect(),
            clock: random.usize(..self.clocks.len()),
            routes: false,
        };
        (0..self.effort.sweep).map(point).collect()
    }

    /// With the choices that gain nothing until loops are unrolled, and so are never a step up by themselves.
    fn enabled(&self, point: &Point) -> Point {
        let step = |(_, knob): &(String, Knob)| usize::from(matches!(knob.kind, Kind::OnChip | Kind::PartialSums));
        Point { steps: self.knobs.iter().map(step).collect(), ..point.clone() }
    }

    /// A lower clock than the highest can gain only if that costs cycles.
    fn try_clocks(&mut self, point: &Point) -> Result<(), String> {
        let mut points: Vec<_> = (0..self.clocks.len()).map(|clock| Point { clock, ..point.clone() }).collect();
        self.measure(points.last().cloned().into_iter().collect())?;
        let most_cycles = self.result(point).map_or(0, |it| it.cycles + it.cycles / 10);
        if points
            .last()
            .and_then(|top| self.result(top))
            .is_some_and(|top| top.highest_ii == 1 && top.cycles < most_cycles)
        {
            points.drain(..points.len() - 1);
        }
        self.measure(points)
    }

    /// The points that differ in one knob. Two steps up pass a plateau, and a loop unrolled in full is another design.
    fn neighbours(&self, point: &Point, knob: usize) -> Vec<Point> {
        let (Knob { kind, values, .. }, step) = (&self.knobs[knob].1, point.steps[knob]);
        let steps = match kind {
            // The compiler's own banks are bettered only where accesses wait for a port.
            Kind::Banks if step == 0 && self.result(point).is_some_and(|it| it.highest_ii == 1) => vec![],
            _ => vec![step.saturating_sub(1), step + 1, step + 2],
        };
        steps.into_iter().filter(|&to| to != step && to <= values.len()).map(|to| point.with(knob, to)).collect()
    }

    fn climb(&mut self, mut point: Point) -> Result<(), String> {
        self.measure(vec![point.clone()])?;
        while self.measured.len() < self.effort.sweep + self.effort.trials {
            let neighbours: Vec<_> = (0..self.knobs.len()).map(|knob| self.neighbours(&point, knob)).collect();
            self.measure(neighbours.concat())?;
            let gains = |next: &Point| self.cost(next) * LEAST_GAIN < self.cost(&point);
            let (mut together, mut better) = (point.clone(), Vec::new());
            for (knob, points) in neighbours.iter().enumerate() {
                if let Some(best) = self.best(points).filter(gains) {
                    together.steps[knob] = best.steps[knob];
                    better.push(best);
                }
            }
            if better.is_empty() {
                break;
            }
            self.measure(vec![together.clone()])?;
            point = self.best(better.iter().chain([&together])).expect("one is better");
        }
        Ok(())
    }

    /// The best, and then each time the best that is clearly smaller or slower-clocked, as those route more surely.
    fn route_finalists(&mut self) -> Result<(), String> {
        let mut finalists: Vec<Point> = Vec::new();
        while finalists.len() < self.effort.finalists {
            let size = |point: &Point| self.result(point).map_or(0, |it| it.area.luts + it.area.registers);
            let differs =
                |point: &Point, earlier: &Point| size(point) * 5 < size(earlier) * 4 || point.clock + 1 < earlier.clock;
            let has_hope = |point: &Point| finalists.iter().all(|it| self.cost(point) < self.cost(it) * HOPELESS);
            let others = self.measured.keys().filter(|point| finalists.iter().all(|earlier| differs(point, earlier)));
            let Some(next) = self.best(others).filter(has_hope) else { break };
            finalists.push(next);
        }
        finalists.iter_mut().for_each(|point| point.routes = true);
        self.measure(finalists.clone())?;
        // A design that misses its clock cannot be used as it is scheduled.
        while let Some(best) = self.best(&finalists).filter(|best| !self.meets_clock(best)) {
            let reached = self.result(&best).map_or(0.0, |it| it.mhz);
            let Some(clock) = self.clocks.iter().rposition(|&clock| clock * CLOCK_MISS <= reached) else { break };
            finalists.retain(|point| *point != best);
            finalists.push(Point { clock, ..best });
            self.measure(finalists.clone())?;
        }
        Ok(())
    }

    fn meets_clock(&self, point: &Point) -> bool {
        self.result(point).is_some_and(|it| it.mhz >= self.clocks[point.clock] * CLOCK_MISS)
    }
}
