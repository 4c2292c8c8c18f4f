//! Covers gates with LUTs. Each gate keeps the one cut with the least area flow.

use super::gates::{Bit, Node, Nodes, Part};
use smallvec::SmallVec;

type Cut = SmallVec<[u32; 6]>;

/// The leaves of each gate's cut, end to end. Any other node has none.
struct Cuts {
    leaves: Vec<u32>,
    starts: Vec<u32>,
}

impl Cuts {
    fn choose(nodes: &Nodes, fanouts: &[u32], lut_inputs: usize) -> Self {
        let (mut cuts, mut flows) = (Self { leaves: Vec::new(), starts: Vec::new() }, vec![0.0f32; nodes.len()]);
        for (index, gate) in nodes.live(fanouts).filter(|(_, node)| node.part.is_gate()) {
            cuts.starts.resize(index + 1, cuts.leaves.len() as u32);
            let (flow, cut) = cuts.best(gate, &flows, lut_inputs);
            flows[index] = flow / fanouts[index] as f32;
            cuts.leaves.extend_from_slice(&cut);
        }
        cuts.starts.resize(nodes.len() + 1, cuts.leaves.len() as u32);
        cuts
    }

    fn of(&self, node: usize) -> &[u32] {
        &self.leaves[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Each input is either a leaf, or is absorbed with its own cut.
    fn best(&self, gate: Node, flows: &[f32], lut_inputs: usize) -> (f32, Cut) {
        let mut best = (f32::INFINITY, Cut::new());
        'choices: for absorbed in 0..1u32 << gate.inputs.len() {
            let mut cut = Cut::new();
            for (position, input) in gate.inputs.iter().enumerate() {
                let own = [input.node() as u32];
                let leaves = if absorbed >> position & 1 == 1 { self.of(input.node()) } else { &own };
                for leaf in leaves {
                    if !cut.contains(leaf) {
                        if cut.len() == lut_inputs {
                            continue 'choices;
                        }
                        cut.push(*leaf);
                    }
                }
                if leaves.is_empty() {
                    continue 'choices;
                }
            }
            let flow = 1.0 + cut.iter().map(|&leaf| flows[leaf as usize]).sum::<f32>();
            if (flow, cut.len()) < (best.0, best.1.len()) {
                best = (flow, cut);
            }
        }
        best
    }
}

/// Whether each node's output needs a LUT.
pub fn luts(nodes: &Nodes, fanouts: &[u32], roots: &[Bit], lut_inputs: usize) -> Vec<bool> {
    let (cuts, mut is_lut) = (Cuts::choose(nodes, fanouts, lut_inputs), vec![false; nodes.len()]);
    let is_gate = |index: usize| nodes.get(index).part.is_gate();
    let hard = nodes.live(fanouts).filter(|(_, node)| !node.part.is_gate());
    hard.flat_map(|(_, node)| node.inputs).chain(roots).for_each(|bit| is_lut[bit.node()] |= is_gate(bit.node()));
    for index in (0..nodes.len()).rev() {
        if is_lut[index] {
            cuts.of(index).iter().for_each(|&leaf| is_lut[leaf as usize] |= is_gate(leaf as usize));
        }
    }
    // A register takes no inverted data without a LUT.
    for (_, node) in nodes.live(fanouts).filter(|(_, node)| node.part == Part::Register) {
        is_lut[node.inputs[0].node()] |= node.inputs[0].is_inverted() && !node.inputs[0].is_constant();
    }
    is_lut
}
