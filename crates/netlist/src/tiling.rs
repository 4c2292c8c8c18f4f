//! How a RAM is cut into arrays that each fit one block, so that synthesis has nothing left to choose.

use crate::Implementation;
use sluice_board::{Device, Family};

/// Yosys puts any array of this many bits in a Cyclone V block and any smaller one outside, whatever its attributes.
const CYCLONE_BLOCK_BITS: u32 = 512;

/// Some bits of every word, held in a stack of equal arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strip {
    pub low: u32,
    pub width: u32,
    /// The words in each array. A power of two if there are several.
    pub rows: u32,
    pub arrays: u32,
}

#[derive(Clone, Debug)]
pub struct Tiling {
    pub family: Family,
    pub strips: Vec<Strip>,
}

impl Tiling {
    pub fn new(device: &Device, implementation: Implementation, width: u32, depth: u32) -> Self {
        let (is_cyclone, depth) = (device.family == Family::Cyclone5, depth.max(2));
        let mut strips = Vec::new();
        let mut cover = |from: u32, to: u32, (rows, columns): (u32, u32)| {
            for low in (from..to).step_by(columns as usize) {
                let width = columns.min(to - low);
                let is_padded = is_cyclone && implementation == Implementation::BlockRam;
                let least = if is_padded { CYCLONE_BLOCK_BITS.div_ceil(width).next_power_of_two() } else { 0 };
                strips.push(Strip { low, width, rows: rows.min(depth).max(least), arrays: depth.div_ceil(rows) });
            }
        };
        if implementation == Implementation::BlockRam {
            let Blocks { main, rest, .. } = Blocks::fewest(device, width, depth);
            cover(0, width - width % main.1, main);
            cover(width - width % main.1, width, rest);
        } else if is_cyclone && u64::from(width) * u64::from(depth) >= CYCLONE_BLOCK_BITS.into() {
            let (rows, columns) = device.lut_ram_shape;
            cover(0, width, (rows, if rows.min(depth) * columns < CYCLONE_BLOCK_BITS { columns } else { columns / 2 }));
        } else {
            cover(0, width, (depth, width.max(1)));
        }
        Self { family: device.family, strips }
    }

    /// The most arrays that a read chooses among.
    pub fn height(&self) -> u32 {
        self.strips.iter().map(|strip| strip.arrays).max().unwrap_or(1)
    }
}

/// Full strips of one shape of block, and another shape for the bits that are left.
pub(crate) struct Blocks {
    main: (u32, u32),
    rest: (u32, u32),
    pub count: u64,
}

impl Blocks {
    /// Among equals it takes the deepest shape, which needs the least logic after a read.
    pub fn fewest(device: &Device, width: u32, depth: u32) -> Self {
        let count = |width: u32, (rows, columns): (u32, u32)| {
            u64::from(depth.div_ceil(rows)) * u64::from(width.div_ceil(columns))
        };
        let shapes = || device.block_ram_shapes.iter().copied();
        let with_main = |main: (u32, u32)| {
            let left = width % main.1;
            let rest = shapes()
                .min_by_key(|&rest| (count(left, rest), depth.div_ceil(rest.0), left.div_ceil(rest.1)))
                .unwrap_or(main);
            Self { main, rest, count: count(width - left, main) + count(left, rest) }
        };
        let best = shapes().map(with_main).min_by_key(|blocks| (blocks.count, depth.div_ceil(blocks.main.0)));
        best.expect("a device has a shape of block")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sluice_board::Board;

    #[test]
    fn strips_cover_every_bit_and_each_array_fits_a_block() {
        for device in Board::built_in().map(|board| board.device) {
            for (width, depth) in
                (1..90).flat_map(|width| [1, 100, 512, 513, 1536, 5000, 40_000].map(|depth| (width, depth)))
            {
                let strips = Tiling::new(&device, Implementation::BlockRam, width, depth).strips;
                let mut next = 0;
                for strip in &strips {
                    assert!(strip.low == next && strip.rows * strip.arrays >= depth);
                    assert!(
                        device
                            .block_ram_shapes
                            .iter()
                            .any(|&(rows, columns)| strip.rows <= rows && strip.width <= columns)
                    );
                    next += strip.width;
                }
                let blocks = strips.iter().map(|strip| strip.arrays).sum();
                assert_eq!((next, Implementation::BlockRam.tiles(&device, width, depth)), (width, blocks));
            }
        }
    }

    #[test]
    fn two_shapes_can_beat_one() {
        let device = Board::find("ecp5-ddr").unwrap().device;
        assert_eq!(Implementation::BlockRam.tiles(&device, 45, 1536), 4);
    }
}
