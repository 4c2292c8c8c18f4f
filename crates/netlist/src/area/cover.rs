//! Covers gates with LUTs. Each gate keeps the one cut with the least area flow.

use super::gates::{Bit, Gates, Part};
use smallvec::SmallVec;

type Cut = SmallVec<[u32; 6]>;

/// Whether each node's output needs a LUT.
pub fn luts(gates: &Gates, fanouts: &[u32], roots: &[Bit], lut_inputs: usize) -> Vec<bool> {
    let nodes = &gates.nodes;
    let (mut cuts, mut flows) = (vec![Cut::new(); nodes.len()], vec![0.0f32; nodes.len()]);
    for (index, node) in nodes.iter().enumerate().filter(|&(index, node)| fanouts[index] > 0 && node.part.is_gate()) {
        let mut best = (f32::INFINITY, Cut::new());
        // Each input is either a leaf, or is absorbed with its own cut.
        'choices: for absorbed in 0..1u32 << node.inputs.len() {
            let mut cut = Cut::new();
            for (position, input) in node.inputs.iter().enumerate() {
                let own = [input.node() as u32];
                let leaves = if absorbed >> position & 1 == 1 { &cuts[input.node()][..] } else { &own };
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
        (flows[index], cuts[index]) = (best.0 / fanouts[index] as f32, best.1);
    }
    let mut is_lut = vec![false; nodes.len()];
    let hard = nodes.iter().zip(fanouts).filter(|(node, fanout)| **fanout > 0 && !node.part.is_gate());
    for (node, _) in hard {
        node.inputs.iter().for_each(|input| is_lut[input.node()] |= nodes[input.node()].part.is_gate());
    }
    roots.iter().for_each(|root| is_lut[root.node()] |= nodes[root.node()].part.is_gate());
    for index in (0..nodes.len()).rev() {
        if is_lut[index] {
            cuts[index].iter().for_each(|&leaf| is_lut[leaf as usize] |= nodes[leaf as usize].part.is_gate());
        }
    }
    // A register takes no inverted data without a LUT.
    for (node, _) in nodes.iter().zip(fanouts).filter(|(node, fanout)| **fanout > 0 && node.part == Part::Register) {
        is_lut[node.inputs[0].node()] |= node.inputs[0].is_inverted() && !node.inputs[0].is_constant();
    }
    is_lut
}
