//! The control-flow graph of a function and its loops. Blocks are numbered in reverse postorder, and a loop is known
//! by its header.

use crate::llvm::Val;
use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

pub type Block = usize;

pub struct Cfg<'m> {
    pub blocks: Vec<Val<'m>>,
    pub number: FxHashMap<Val<'m>, Block>,
    pub successors: Vec<Vec<Block>>,
    pub predecessors: Vec<Vec<Block>>,
    pub is_reducible: bool,
    /// The innermost loop of each block.
    pub innermost: Vec<Option<Block>>,
    /// The loop around each header's own.
    parent: Vec<Option<Block>>,
    dominators: Dominators<NodeIndex>,
}

impl<'m> Cfg<'m> {
    pub fn new(function: Val<'m>) -> Self {
        let blocks = reverse_postorder(function);
        let number: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let (mut successors, mut predecessors) = (vec![Vec::new(); blocks.len()], vec![Vec::new(); blocks.len()]);
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<_> = blocks.iter().map(|_| graph.add_node(())).collect();
        for (from, block) in blocks.iter().enumerate() {
            for to in block.terminator().successors().iter().map(|successor| number[successor]) {
                if !successors[from].contains(&to) {
                    successors[from].push(to);
                    predecessors[to].push(from);
                    graph.add_edge(nodes[from], nodes[to], ());
                }
            }
        }
        let (dominators, none) = (simple_fast(&graph, nodes[0]), vec![None; blocks.len()]);
        let mut cfg = Self {
            blocks,
            number,
            successors,
            predecessors,
            is_reducible: true,
            innermost: none.clone(),
            parent: none,
            dominators,
        };
        (0..cfg.blocks.len()).for_each(|header| cfg.find_loop(header));
        cfg
    }

    /// Outer headers come first, so an inner loop overwrites `innermost`.
    fn find_loop(&mut self, header: Block) {
        let mut pending: Vec<_> = self.predecessors[header].iter().copied().filter(|&latch| latch >= header).collect();
        self.is_reducible &= pending.iter().all(|&latch| self.dominates(header, latch));
        if pending.is_empty() || !self.is_reducible {
            return;
        }
        self.parent[header] = self.innermost[header].replace(header);
        while let Some(block) = pending.pop() {
            if self.innermost[block].replace(header) != Some(header) {
                pending.extend(&self.predecessors[block]);
            }
        }
    }

    fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.dominators
            .dominators(NodeIndex::new(lower))
            .is_some_and(|mut chain| chain.any(|node| node.index() == upper))
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        std::iter::successors(self.innermost[block], |&inner| self.parent[inner]).any(|around| around == header)
    }

    /// The edges that leave a loop.
    pub fn exits(&self, header: Block) -> Vec<(Block, Block)> {
        let inside = (header..self.blocks.len()).filter(|&block| self.contains(header, block));
        let edges = inside.flat_map(|from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(header, to)).collect()
    }

    /// The blocks of a loop's body (or of the function's), with each inner loop as its header, in an order that can
    /// run. With each comes an earlier one that runs exactly when it does, if there is one.
    pub fn region(&self, header: Option<Block>) -> Vec<(Block, Option<Block>)> {
        let is_inner_header = |block: Block| self.innermost[block] == Some(block) && Some(block) != header;
        let is_member =
            |block: Block| header == if is_inner_header(block) { self.parent[block] } else { self.innermost[block] };
        let members: Vec<_> = (header.unwrap_or(0)..self.blocks.len()).filter(|&block| is_member(block)).collect();
        let (end, mut post_dominator, mut twin) = (Block::MAX, FxHashMap::default(), FxHashMap::default());
        for &block in members.iter().rev() {
            let targets = if is_inner_header(block) {
                self.exits(block).iter().map(|&(_, to)| to).collect()
            } else {
                self.successors[block].clone()
            };
            let meet = |mut a: Block, mut b: Block| {
                while a != b {
                    (a, b) = (post_dominator[&a.min(b)], a.max(b));
                }
                a
            };
            let join = targets
                .iter()
                .map(|&to| if to > block && is_member(to) { to } else { end })
                .reduce(meet)
                .unwrap_or(end);
            post_dominator.insert(block, join);
            if join != end && self.dominates(block, join) {
                twin.insert(join, block);
            }
        }
        members.iter().map(|block| (*block, twin.get(block).copied())).collect()
    }
}

/// Visits the last successor first, which leaves the blocks in the order of the source.
fn reverse_postorder(function: Val<'_>) -> Vec<Val<'_>> {
    let mut stack: Vec<_> = function.blocks().take(1).map(|entry| (entry, entry.terminator().successors())).collect();
    let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
    while let Some((block, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => stack.push((next, next.terminator().successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
