//! Lays a graph on a grid so that its links are short.
//!
//! It tries the ways in which chains, rings, meshes and tori lie flat, and keeps that whose longest link is shortest.

use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::visit::{Bfs, Dfs, Walker};
use rustc_hash::FxHashSet;

type Graph = UnGraph<(), (), usize>;
type Slot = [i32; 2];

/// How a list of nodes fills rows.
#[derive(Clone, Copy)]
enum Pattern {
    Rows,
    /// Every other row runs backwards, as a chain needs.
    Snake,
    /// The second half of each row, and of each column, lies between the first, as a torus needs.
    Folded,
}

/// The column and row of each node, within `room`. `core` lists the copies of the commonest kernel, which may be a mesh
/// with the other nodes at its edges.
pub fn arrange(nodes: usize, links: &[[usize; 2]], core: &[usize], room: [u32; 2]) -> Option<Vec<[u32; 2]>> {
    let mut graph = Graph::default();
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    links.iter().for_each(|&[from, to]| _ = graph.update_edge(NodeIndex::new(from), NodeIndex::new(to), ()));
    let room = room.map(|slots| slots as i32);
    if nodes > (room[0] * room[1]) as usize {
        return None;
    }
    let along = walk(&graph, |start| Dfs::new(&graph, start).iter(&graph).collect());
    let outwards = walk(&graph, |start| Bfs::new(&graph, start).iter(&graph).collect());
    let (declared, mut layouts) = ((0..nodes).collect::<Vec<_>>(), Vec::new());
    for order in [core, &declared, &along, &outwards] {
        for columns in 1..=room[0].max(room[1]).min(order.len() as i32) {
            let patterns = [Pattern::Rows, Pattern::Snake, Pattern::Folded];
            layouts.extend(patterns.map(|pattern| (order, columns, pattern)));
        }
    }
    // Completing a layout is the slow part, so only the best of each order gets it.
    let best_of_order = |layouts: &[(&[usize], i32, Pattern)]| {
        let fitting =
            layouts.iter().filter_map(|&(order, columns, pattern)| fit(fill(nodes, order, columns, pattern), room));
        fit(complete(&graph, fitting.min_by_key(|slots| cost(&graph, slots))?), room)
    };
    let best = layouts
        .chunk_by(|a, b| std::ptr::eq(a.0, b.0))
        .filter_map(best_of_order)
        .min_by_key(|slots| cost(&graph, slots))?;
    Some(best.into_iter().flatten().map(|slot| slot.map(i32::unsigned_abs)).collect())
}

/// All nodes, visiting each connected part from a node with the fewest links, such as the end of a chain.
fn walk(graph: &Graph, visit: impl Fn(NodeIndex<usize>) -> Vec<NodeIndex<usize>>) -> Vec<usize> {
    let mut starts: Vec<_> = graph.node_indices().collect();
    starts.sort_by_key(|&node| graph.neighbors(node).count());
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    for start in starts {
        if !seen.contains(&start) {
            order.extend(visit(start).into_iter().filter(|&node| seen.insert(node)).map(NodeIndex::index));
        }
    }
    order
}

fn fill(nodes: usize, order: &[usize], columns: i32, pattern: Pattern) -> Vec<Option<Slot>> {
    let (mut slots, rows) = (vec![None; nodes], (order.len() as i32 + columns - 1) / columns);
    let folded = |at: i32, count: i32| if 2 * at < count { 2 * at } else { 2 * (count - at) - 1 };
    for (&node, at) in order.iter().zip(0..) {
        let (column, row) = (at % columns, at / columns);
        slots[node] = Some(match pattern {
            Pattern::Snake if row % 2 == 1 => [columns - 1 - column, row],
            Pattern::Rows | Pattern::Snake => [column, row],
            Pattern::Folded => [folded(column, columns), folded(row, rows)],
        });
    }
    slots
}

fn distance(a: Slot, b: Slot) -> i32 {
    (a[0] - b[0]).abs() + (a[1] - b[1]).abs()
}

/// The least corner of what is placed, and its columns and rows.
fn extent(slots: &[Option<Slot>]) -> (Slot, Slot) {
    let along = |axis: usize| slots.iter().flatten().map(move |slot| slot[axis]);
    let low = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
    (low, [0, 1].map(|axis| along(axis).max().unwrap_or(0) - low[axis] + 1))
}

/// The longest link, then the sum of all, then how far the layout is from a square.
fn cost(graph: &Graph, slots: &[Option<Slot>]) -> (i32, i32, i32) {
    let ends =
        graph.raw_edges().iter().filter_map(|link| slots[link.source().index()].zip(slots[link.target().index()]));
    let (longest, sum) =
        ends.map(|(a, b)| distance(a, b)).fold((0, 0), |(most, sum), length| (length.max(most), sum + length));
    (longest, sum, extent(slots).1.iter().sum())
}

/// Moves a layout into the room, on its side if it must be.
fn fit(mut slots: Vec<Option<Slot>>, room: Slot) -> Option<Vec<Option<Slot>>> {
    let (low, size) = extent(&slots);
    let axes = [[0, 1], [1, 0]].into_iter().find(|&[x, y]| size[x] <= room[0] && size[y] <= room[1])?;
    slots.iter_mut().flatten().for_each(|slot| *slot = axes.map(|axis| slot[axis] - low[axis]));
    Some(slots)
}

/// Gives each node that has no slot the free one nearest to its neighbours, starting with those that have most.
fn complete(graph: &Graph, mut slots: Vec<Option<Slot>>) -> Vec<Option<Slot>> {
    let mut taken: FxHashSet<Slot> = slots.iter().flatten().copied().collect();
    let near = |slots: &[Option<Slot>], node: usize| -> Vec<Slot> {
        graph.neighbors(NodeIndex::new(node)).filter_map(|other| slots[other.index()]).collect()
    };
    let mut waiting: Vec<usize> = (0..slots.len()).filter(|&node| slots[node].is_none()).collect();
    // Those beside the core go first, so that none finds its place taken by a node that could be anywhere.
    while !waiting.is_empty() {
        let (mut ready, mut rest): (Vec<usize>, Vec<usize>) =
            waiting.iter().partition(|&&node| !near(&slots, node).is_empty());
        if ready.is_empty() {
            ready.push(rest.remove(0));
        }
        for node in ready {
            let neighbours = near(&slots, node);
            let [x, y] = neighbours.first().copied().unwrap_or_default();
            let ring = |radius: i32| {
                (-radius..=radius).flat_map(move |dx| [-1, 1].map(|side| [x + dx, y + side * (radius - dx.abs())]))
            };
            let length = |slot: &Slot| neighbours.iter().map(|&other| distance(*slot, other)).sum::<i32>();
            slots[node] = (0..).find_map(|radius| ring(radius).filter(|slot| !taken.contains(slot)).min_by_key(length));
            taken.extend(slots[node]);
        }
        waiting = rest;
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    fn longest(nodes: usize, links: &[[usize; 2]], core: usize, room: [u32; 2]) -> u32 {
        let slots = arrange(nodes, links, &(0..core).collect::<Vec<_>>(), room).expect("it fits");
        assert_eq!(slots.iter().collect::<FxHashSet<_>>().len(), nodes);
        assert!(slots.iter().all(|slot| slot[0] < room[0] && slot[1] < room[1]));
        let length = |&[a, b]: &[usize; 2]| slots[a][0].abs_diff(slots[b][0]) + slots[a][1].abs_diff(slots[b][1]);
        links.iter().map(length).max().unwrap_or(0)
    }

    fn mesh(rows: usize, columns: usize, wraps: bool) -> Vec<[usize; 2]> {
        let links = (0..rows * columns).flat_map(|at| {
            let (row, column) = (at / columns, at % columns);
            let east = (wraps || column + 1 < columns).then_some([at, row * columns + (column + 1) % columns]);
            east.into_iter().chain((wraps || row + 1 < rows).then_some([at, (row + 1) % rows * columns + column]))
        });
        links.collect()
    }

    #[test]
    fn a_chain_adjoins_in_any_order_of_declaration() {
        let links: Vec<_> = (0..22).map(|at| [at * 7 % 23, (at + 1) * 7 % 23]).collect();
        assert_eq!(longest(23, &links, 1, [5, 5]), 1);
    }

    #[test]
    fn a_ring_closes() {
        let ring = |nodes: usize| (0..nodes).map(|at| [at, (at + 1) % nodes]).collect::<Vec<_>>();
        assert_eq!(longest(12, &ring(12), 12, [8, 8]), 1);
        assert_eq!(longest(41, &ring(41), 41, [7, 7]), 2);
    }

    #[test]
    fn a_mesh_lies_flat_and_a_torus_folds() {
        assert_eq!(longest(21, &mesh(7, 3, false), 21, [8, 4]), 1);
        assert_eq!(longest(30, &mesh(5, 6, true), 30, [8, 8]), 2);
    }

    #[test]
    fn feeders_line_the_edge_of_a_mesh() {
        let feeders = (0..4).map(|row| [16 + row, 4 * row]).chain((16..19).map(|at| [at, at + 1]));
        assert_eq!(longest(20, &mesh(4, 4, false).into_iter().chain(feeders).collect::<Vec<_>>(), 16, [6, 6]), 1);
    }

    #[test]
    fn too_little_room_gives_no_layout() {
        assert_eq!(arrange(9, &mesh(3, 3, false), &[0], [4, 2]), None);
    }
}
