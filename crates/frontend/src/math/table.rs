//! Smooth functions on `[0, 1)` as piecewise polynomials. The top bits of the argument pick a row of coefficients from
//! a ROM, and Horner's rule takes the rest. The degree is the lowest that meets the precision: 2 for `float`.

use super::Math;
use super::fixed::Fixed;
use super::precise::{PI, Precise, ratio, whole};
use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashMap;
use sluice_ir::*;
use std::sync::{Arc, LazyLock, Mutex};

/// 256 rows fill no more than the depth of one block RAM.
const INDEX_BITS: u32 = 8;
const MAX_DEGREE: usize = 12;

/// Rows of bits, stored as columns that are each a power of two bytes wide.
pub struct Rom {
    columns: Vec<(u32, Arc<[u8]>)>,
}

impl Rom {
    pub fn new(rows: &[BigUint], width: u32) -> Self {
        let (row_bytes, mut columns, mut start) = (width.div_ceil(8), Vec::new(), 0);
        let rows: Vec<_> = rows.iter().map(BigUint::to_bytes_le).collect();
        while start < row_bytes {
            let bytes = 1 << (row_bytes - start).ilog2();
            let cell = |row: usize, at: u32| rows[row].get(at as usize).copied().unwrap_or(0);
            let cells = (0..rows.len()).flat_map(|row| (start..start + bytes).map(move |at| cell(row, at)));
            columns.push((bytes, cells.collect()));
            start += bytes;
        }
        Self { columns }
    }

    /// Each read gets memories of its own, so that none waits for a port. Equal reads in one body are one.
    pub fn read<'a>(&self, ir: &'a Builder, name: &str, row: Expr<'a>) -> Expr<'a> {
        let column = |(bytes, cells): &(u32, Arc<[u8]>)| {
            if let Some(row) = row.as_u64() {
                let cell = cells.chunks(*bytes as usize).nth(row as usize).unwrap_or_default();
                return ir.constant(BigUint::from_bytes_le(cell), bytes * 8);
            }
            let offset = row.resize(OFFSET_BITS).shift_up(bytes.ilog2());
            if let Some(known) = earlier_read(&ir.kernel(), ir.scope(), cells, offset.value) {
                return ir.expr(known);
            }
            let memory = Memory {
                name: format!("{name}_table"),
                pos: ir.pos(),
                space: Space::Constant(cells.clone()),
                bytes: cells.len() as u32,
                strides: vec![*bytes],
                attributes: Attributes::default(),
            };
            let access = Access { memory: ir.kernel_mut().memories.push(memory), align: *bytes, ordered: false };
            ir.load(access, ir.flag(true), offset, bytes * 8)
        };
        Expr::concat(&self.columns.iter().map(column).collect::<Vec<_>>())
    }
}

fn earlier_read(kernel: &Kernel, scope: Scope, cells: &Arc<[u8]>, offset: Value) -> Option<Value> {
    let holds_cells =
        |memory| matches!(&kernel.memories[memory].space, Space::Constant(own) if Arc::ptr_eq(own, cells));
    let mut later = kernel.body_of(scope).iter().copied().rev().take_while(|&value| value > offset);
    later.find(|&value| {
        kernel[value].access().is_some_and(|at| kernel[value].args[1] == offset && holds_cells(at.memory))
    })
}

struct Table {
    rom: Rom,
    /// Of each coefficient, and of the sum that it starts.
    widths: Vec<u32>,
}

/// The coefficients, lowest first, of the polynomial through these points.
fn interpolate(nodes: &[Precise], mut values: Vec<Precise>) -> Vec<Precise> {
    let count = nodes.len();
    for order in 1..count {
        for at in (order..count).rev() {
            values[at] = (values[at].clone() - &values[at - 1]) / &(nodes[at].clone() - &nodes[at - order]);
        }
    }
    for order in (0..count - 1).rev() {
        for at in order..count - 1 {
            values[at] = values[at].clone() - &(values[at + 1].clone() * &nodes[order]);
        }
    }
    values
}

/// Interpolates each piece at Chebyshev's nodes, where the error peaks at the ends of the piece.
fn fit(function: &dyn Fn(Precise) -> Precise, degree: usize, precision: u32) -> Option<Vec<Vec<Precise>>> {
    let count = degree as i64 + 1;
    let nodes: Vec<_> = (0..count).map(|at| (PI.clone() * (2 * at + 1 - count) / (2 * count)).sin()).collect();
    let piece = |row: i64| {
        let value = |t: &Precise| function((t.clone() + (2 * row + 1)) / (2 << INDEX_BITS));
        let coefficients = interpolate(&nodes, nodes.iter().map(value).collect());
        let end = ratio(-1023, 1024);
        let found = coefficients.iter().rev().fold(whole(0), |sum, coefficient| sum * &end + coefficient);
        ((found - &value(&end)).exponent() < 3 - i64::from(precision)).then_some(coefficients)
    };
    (0..1 << INDEX_BITS).map(piece).collect()
}

impl Table {
    fn new(function: &dyn Fn(Precise) -> Precise, precision: u32) -> Self {
        let rows =
            (1..=MAX_DEGREE).find_map(|degree| fit(function, degree, precision)).expect("the function is smooth");
        let width = |power: usize| {
            let bound = |row: &Vec<Precise>| row[power..].iter().fold(whole(0), |sum, term| sum + &term.abs());
            let most = rows.iter().map(bound).max().expect("there are rows");
            (most.scaled(precision) + 2 * MAX_DEGREE).bits() as u32 + 1
        };
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        let pack = |row: &Vec<Precise>| {
            row.iter().zip(&widths).rev().fold(BigUint::ZERO, |high, (coefficient, &width)| {
                high << width | (coefficient.scaled(precision) & BigInt::from(mask(width))).into_parts().1
            })
        };
        Self { rom: Rom::new(&rows.iter().map(pack).collect::<Vec<_>>(), widths.iter().sum()), widths }
    }
}

impl<'a> Math<'a> {
    /// The function of `fraction`, all of whose bits are after the point. The name identifies the function.
    pub fn lookup(self, name: &'static str, fraction: Expr<'a>, function: impl Fn(Precise) -> Precise) -> Fixed<'a> {
        type Tables = FxHashMap<(&'static str, u32), Arc<Table>>;
        static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(Mutex::default);
        let point = self.precision;
        let make = || Arc::new(Table::new(&function, point));
        let table = TABLES.lock().expect("no fit fails").entry((name, point)).or_insert_with(make).clone();

        let rest = fraction.width() - INDEX_BITS;
        let coefficients = table.rom.read(self.ir, name, fraction.above(rest)).split(table.widths.clone());
        let from_middle = Expr::concat(&[fraction.slice(0, rest - 1), !fraction.bit(rest - 1)]);
        let t = Fixed { bits: from_middle, point: rest - 1 };
        let step = |sum: Expr<'a>, coefficient: Expr<'a>| {
            let product = Fixed { bits: sum, point } * t.with_point(t.point.min(sum.width() - 1));
            product.with_point(point).bits.resize_signed(coefficient.width()) + coefficient
        };
        Fixed { bits: coefficients.into_iter().rev().reduce(step).expect("a polynomial has coefficients"), point }
    }
}
