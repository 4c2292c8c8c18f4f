//! Turns branches into predicates and phis into selects.

use crate::cfg::Block;
use crate::llvm::{Opcode, Val};
use crate::translator::{Leaves, Result, Translator};
use rustc_hash::FxHashMap;
use sluice_ir::*;

impl<'a> Translator<'a> {
    /// Translates the body of the loop with this header, or of the function.
    pub fn region(&mut self, header: Option<Block>) -> Result<()> {
        let mut predicates = FxHashMap::default();
        for (block, twin) in self.cfg.region(header) {
            let is_start = block == header.unwrap_or(0);
            self.predicate = match twin {
                _ if is_start => self.ir.flag(true),
                Some(twin) => predicates[&twin],
                None => self.any_edge(block, |from| from < block),
            };
            predicates.insert(block, self.predicate);
            if !is_start {
                for phi in self.phis(block) {
                    let leaves = self.merge(phi, block, |from| from < block)?;
                    self.values.insert(phi, leaves);
                }
            }
            if is_start || self.cfg.innermost[block] != Some(block) {
                self.block(block)?
            } else {
                self.inner_loop(block)?
            }
        }
        Ok(())
    }

    fn phis(&self, block: Block) -> Vec<Val<'a>> {
        self.cfg.blocks[block]
            .instructions()
            .filter(|instruction| instruction.opcode() == Some(Opcode::LLVMPHI))
            .collect()
    }

    fn any_edge(&self, to: Block, wanted: impl Fn(Block) -> bool) -> Expr<'a> {
        let sources = self.cfg.predecessors[to].iter().filter(|&&from| wanted(from));
        sources.fold(self.ir.flag(false), |any, &from| any | self.edges[&(from, to)])
    }

    /// The value of a phi, given that one of the wanted edges was taken.
    fn merge(&mut self, phi: Val<'a>, to: Block, wanted: impl Fn(Block) -> bool) -> Result<Leaves<'a>> {
        let mut choices: Vec<(Leaves, Expr)> = Vec::new();
        for (block, value) in phi.incoming() {
            let Some(&from) = self.cfg.number.get(&block).filter(|&&from| wanted(from)) else { continue };
            let (leaves, taken) = (self.leaves(value)?, self.edges[&(from, to)]);
            match choices.iter_mut().find(|(known, _)| *known == leaves) {
                Some((_, any)) => *any = *any | taken,
                None => choices.push((leaves, taken)),
            }
        }
        // The oldest value is the one that a branch leaves unchanged; it needs no condition of its own.
        choices.sort_by_key(|(leaves, _)| leaves.iter().map(|leaf| leaf.value).max());
        let choose = |(rest, _): (Leaves<'a>, _), (leaves, taken): (Leaves<'a>, Expr<'a>)| {
            (leaves.iter().zip(rest).map(|(&leaf, other)| taken.select(leaf, other)).collect(), taken)
        };
        Ok(choices.into_iter().reduce(choose).expect("a reachable block has an edge into it").0)
    }

    /// The header's phis hold their values on entry.
    fn inner_loop(&mut self, header: Block) -> Result<()> {
        let (entered, is_latch) = (self.predicate, |from: Block| from >= header);
        let latches = self.cfg.predecessors[header].iter().filter(|&&from| is_latch(from));
        let (pos, pragmas) =
            self.loop_pragmas(&latches.map(|&latch| self.cfg.blocks[latch].terminator()).collect::<Vec<_>>());
        self.ir.at(pos);
        self.ir.open_loop(pos, LoopKind::Source, pragmas);
        let phis = self.phis(header);
        for &phi in &phis {
            let carried = self.values[&phi].iter().map(|&initial| self.ir.carried(initial)).collect();
            self.values.insert(phi, carried);
        }
        self.region(Some(header))?;
        for &phi in &phis {
            let next = self.merge(phi, header, is_latch)?;
            self.values[&phi].iter().zip(next).for_each(|(&carried, next)| self.ir.set_next(carried, next));
        }
        self.ir.close_loop(entered, self.any_edge(header, is_latch), None);
        let exits = self.cfg.exits(header);
        for exit in &exits {
            self.edges.insert(*exit, if exits.len() == 1 { entered } else { entered & self.edges[exit] });
        }
        Ok(())
    }

    fn block(&mut self, from: Block) -> Result<()> {
        let terminator = self.cfg.blocks[from].terminator();
        for instruction in self.cfg.blocks[from].instructions() {
            self.ir.at(instruction.pos(&mut self.log.sources));
            if instruction != terminator
                && instruction.opcode() != Some(Opcode::LLVMPHI)
                && !self.names_channel(instruction)
            {
                let leaves = self.operation(instruction)?;
                self.relax(instruction, &leaves);
                self.values.insert(instruction, leaves);
            }
        }
        let targets = terminator.successors();
        let conditions = match (terminator.opcode(), targets.len()) {
            (Some(Opcode::LLVMSwitch), _) => {
                let key = self.scalar(terminator.operand(0))?;
                let labels = terminator.operands().skip(2).step_by(2);
                let cases = labels.map(|label| Ok(key.equals(self.scalar(label)?))).collect::<Result<Vec<_>>>()?;
                [vec![!cases.iter().fold(self.ir.flag(false), |any, &case| any | case)], cases].concat()
            }
            (Some(Opcode::LLVMBr), 2) => {
                let condition = self.scalar(terminator.operand(0))?;
                vec![condition, !condition]
            }
            (_, 0 | 1) => vec![self.ir.flag(true)],
            _ => return Err(self.unsupported("a computed `goto`", "use `switch`")),
        };
        for &to in &self.cfg.successors[from] {
            let leading_there = targets.iter().zip(&conditions).filter(|(target, _)| self.cfg.number[target] == to);
            let taken = leading_there.fold(self.ir.flag(false), |any, (_, &condition)| any | condition);
            self.edges.insert((from, to), self.predicate & taken);
        }
        Ok(())
    }
}
