//! Loops, and the test that tells a loop that is waiting from one that is working.

use super::floats::may_be_float;
use super::streams::Stream;
use super::{Generator, Held, Merge};
use crate::abi::Call;
use crate::check::shown_counter;
use crate::plan::{independent_groups, may_wait};
use inkwell::basic_block::BasicBlock;
use inkwell::values::IntValue;
use sluice_ir::*;
use sluice_jit::Emitted;

/// A loop that may wait for others lets them run at least once in this many iterations.
const TURN_ITERATIONS: u64 = 256;

/// A way out of a loop, with the loop's results.
type Exit<'c> = (BasicBlock<'c>, Vec<Held<'c>>);

impl<'c> Generator<'_, 'c> {
    pub(super) fn run_loop(&mut self, id: LoopId) -> Emitted<()> {
        let (kernel, builder, site) = (self.kernel, &self.emitter.builder, self.kernel.loop_inst(id));
        self.require_defined(site, kernel[site].args[0])?;
        let (after, entered) = (self.block(), self.block());
        let nothing = self.results[id].iter().map(|&result| self.emitter.number(0, kernel[result].width).into());
        let mut exits: Vec<Exit> = vec![(self.current(), nothing.collect())];
        builder.build_conditional_branch(self.bits(kernel[site].args[0]), entered, after)?;
        builder.position_at_end(entered);
        if let Some((stay_inside, streams)) = self.streams(id)? {
            let (careful, quick) = (self.block(), self.block());
            builder.build_conditional_branch(stay_inside, quick, careful)?;
            builder.position_at_end(quick);
            exits.push(self.repeat(id, &streams, after)?);
            streams.iter().for_each(|stream| self.proven[stream.access] = None);
            builder.position_at_end(careful);
        }
        exits.push(self.repeat(id, &[], after)?);
        builder.position_at_end(after);
        for (at, &result) in self.results[id].iter().enumerate() {
            let sources: Vec<_> = exits.iter().map(|(block, results)| (results[at], *block)).collect();
            self.values[result] = Some(self.join(&sources)?);
        }
        if self.style.options.check {
            self.call(Call::Reach, site, &[])?;
        }
        Ok(())
    }

    fn repeat(&mut self, id: LoopId, streams: &[Stream<'c>], after: BasicBlock<'c>) -> Emitted<Exit<'c>> {
        let (kernel, builder, site) = (self.kernel, &self.emitter.builder, self.kernel.loop_inst(id));
        let [first, last] = [3, 4].map(|at| self.function.get_params()[at].into_int_value());
        let is_groups = kernel.loops[id].kind == LoopKind::Groups;
        let counter = is_groups.then(|| independent_groups(kernel)).flatten().map(|(_, counter)| counter);
        let mut initial = Vec::new();
        for &value in kernel.loops[id].body.iter().filter(|&&value| kernel[value].op == Op::Carried) {
            let from_first = (Some(value) == counter).then(|| self.emitter.resize(first, kernel[value].width, false));
            initial.push((value, from_first.transpose()?.map_or(self.held(kernel[value].args[0]), Held::from)));
        }
        let repeats = kernel.repeats(id).filter(|&repeats| kernel[repeats].width <= 64 && self.style.optimize);
        let repeats = match counter {
            Some(_) => Some(self.apply(Operator::Sub, last, first)?),
            None => repeats.map(|repeats| self.emitter.resize(self.bits(repeats), 64, false)).transpose()?,
        };
        let may_wait = may_wait(kernel, id);
        let (before, head) = (self.current(), self.block());
        builder.build_unconditional_branch(head)?;
        builder.position_at_end(head);
        let mut carried = Vec::new();
        for (value, initial) in initial {
            let is_loose = self.style.optimize
                && matches!(kernel[value].width, 32 | 64)
                && may_be_float(kernel, kernel[value].args[1]);
            let merge = self.merge(kernel[value].width, is_loose)?;
            self.add_source(&merge, initial, before);
            self.values[value] = Some(merge.held());
            carried.push((value, merge));
        }
        let [number, streak] = [self.merge(64, false)?, self.merge(64, false)?];
        let iteration = number.held().bits;
        for stream in streams {
            let travelled = self.apply(Operator::Mul, iteration, stream.stride)?;
            self.proven[stream.access] = Some(self.advance(stream.start, travelled)?);
        }
        if self.style.options.check {
            let shown = shown_counter(kernel, id).map(|counter| self.emitter.resize(self.bits(counter), 64, true));
            self.call(Call::Iteration, site, &[iteration, shown.unwrap_or(Ok(iteration))?])?;
        }
        let changes = may_wait.then(|| self.read(self.changes, 64)).transpose()?;
        self.waiting_loops += usize::from(may_wait);
        self.body(Some(id))?;
        self.waiting_loops -= usize::from(may_wait);
        self.locate(kernel.loops[id].pos);
        self.require_defined(site, kernel[site].args[1])?;
        let again = repeats.map_or(Ok(self.bits(kernel[site].args[1])), |repeats| self.differs(iteration, repeats))?;
        let next_number = builder.build_int_nuw_add(iteration, self.word(1), "")?;
        let next_streak = match changes {
            Some(changes) => self.pause(site, again, changes, &carried, [next_number, streak.held().bits])?,
            None => self.word(0),
        };
        let end = self.current();
        for (merge, next) in [(&number, next_number), (&streak, next_streak)] {
            self.add_source(merge, self.word(0).into(), before);
            self.add_source(merge, next.into(), end);
        }
        carried.iter().for_each(|(value, merge)| self.add_source(merge, self.held(kernel[*value].args[1]), end));
        let branch = builder.build_conditional_branch(again, head, after)?;
        // LLVM 19 vectorises an index that wraps, such as `i % 16`, as if it did not (its issue 191382).
        let is_unproven = |&value: &Value| kernel[value].access().is_some() && self.proven[value].is_none();
        if self.style.optimize && kernel.walk(Some(id)).iter().any(is_unproven) {
            self.emitter.keep_scalar(branch);
        }
        Ok((end, self.results[id].iter().map(|&result| self.held(kernel[result].args[0])).collect()))
    }

    /// Gives the number of iterations in a row that have changed nothing. Each of those gives up its turn.
    fn pause(
        &mut self,
        site: Value,
        again: IntValue<'c>,
        changes: IntValue<'c>,
        carried: &[(Value, Merge<'c>)],
        [iterations, streak]: [IntValue<'c>; 2],
    ) -> Emitted<IntValue<'c>> {
        let is_quiet = self.apply(Operator::Eq, changes, self.read(self.changes, 64)?)?;
        let streak = self.when(is_quiet, 64, |this| {
            let is_idle = carried.iter().try_fold(this.emitter.number(1, 1), |is_idle, &(value, _)| {
                let stays = this.apply(Operator::Eq, this.bits(value), this.bits(this.kernel[value].args[1]))?;
                this.apply(Operator::And, is_idle, stays)
            })?;
            Ok(Some(
                this.emitter.select(is_idle, this.apply(Operator::Add, streak, this.word(1))?, this.word(0))?.into(),
            ))
        })?;
        let streak = streak.expect("the body gives a value").bits;
        let is_due = self.apply(
            Operator::Eq,
            self.apply(Operator::And, iterations, self.word(TURN_ITERATIONS - 1))?,
            self.word(0),
        )?;
        let pauses =
            self.apply(Operator::And, again, self.apply(Operator::Or, is_due, self.differs(streak, self.word(0))?)?)?;
        self.when(pauses, 0, |this| this.call(Call::Pause, site, &[streak]).map(|_| None))?;
        Ok(streak)
    }
}
