//! Holds the DRAM model to measurements of the 385A card: Zohouri and Matsuoka, "The Memory Controller Wall" (2019),
//! and the STREAM results of HPCC FPGA.

mod vendor;

use std::collections::BTreeMap;
use vendor::{Point, bandwidth};

/// The banks of the reads and of the writes, for R1W0, R1W1, R2W1, R3W1 and R2W2.
const MIXES: [(&[u64], &[u64]); 5] =
    [(&[0], &[]), (&[0], &[1]), (&[0, 1], &[1]), (&[0, 0, 1], &[1]), (&[0, 1], &[0, 1])];

fn point(kernel_mhz: f64, floats: u64, pad_floats: u64, mix: usize) -> Point {
    Point { kernel_mhz, is_interleaved: false, floats, pad_floats, reads: MIXES[mix].0, writes: MIXES[mix].1 }
}

fn assert_near(point: Point, measured: f64) {
    let modelled = bandwidth(&point);
    assert!((modelled / measured - 1.0).abs() < 0.05, "{point:?}: {modelled:.2} GB/s, measured {measured}");
}

#[test]
fn wide_streams_match_the_card() {
    let rows = [
        (266.67, 16, 0, [16.34, 32.58, 23.36, 29.50, 31.22]),
        (266.67, 32, 0, [16.33, 32.58, 23.56, 26.34, 31.44]),
        (300.0, 16, 0, [16.33, 32.58, 23.25, 29.86, 30.98]),
    ];
    for (mhz, floats, pad, measured) in rows {
        (0..5).for_each(|mix| assert_near(point(mhz, floats, pad, mix), measured[mix]));
    }
}

#[test]
fn stream_matches_the_card() {
    assert_near(Point { writes: &[0], ..point(342.93, 16, 0, 1) }, 15.55);
    assert_near(point(342.93, 16, 0, 1), 32.58);
    assert_near(point(342.93, 16, 0, 2), 23.44);
}

/// Prints the errors that `docs/global-memory.md` gives. `MEMBENCH` lists CSV files, as `PATH` lists folders, with the
/// columns: file, sheet, row, kernel, model, interleaved, floats, MHz, size, pad, halo, and GB/s for the five mixes.
#[test]
#[ignore = "needs the published measurements"]
fn all_sheets() {
    let files = std::env::var_os("MEMBENCH").expect("MEMBENCH names the files");
    let text: String = std::env::split_paths(&files).map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let (mut errors, mut known) = (BTreeMap::<_, Vec<f64>>::new(), BTreeMap::new());
    for row in text.lines().map(|line| line.split(',').collect::<Vec<_>>()) {
        let number = |column: usize| row[column].parse::<f64>().unwrap();
        if !["STD", "FREQ", "PAD"].contains(&row[1]) {
            continue;
        }
        for mix in 0..5 {
            // The model sees only whether the offset is a multiple of the access and of the word.
            let (floats, pad) = (number(6) as u64, number(9) as u64);
            let point =
                Point { is_interleaved: row[5] == "Y", ..point(number(7), floats, (pad % floats.min(16)).min(1), mix) };
            let modelled = *known.entry(format!("{point:?}")).or_insert_with(|| bandwidth(&point));
            let class = (row[1] != "STD", point.is_interleaved, floats >= 16);
            errors.entry(class).or_default().push((modelled / number(11 + mix) - 1.0).abs() * 100.0);
        }
    }
    for ((is_check, is_interleaved, is_wide), mut errors) in errors {
        errors.sort_by(f64::total_cmp);
        let within = errors.iter().filter(|&&error| error <= 5.0).count() as f64 / errors.len() as f64 * 100.0;
        println!(
            "check {is_check}, interleaved {is_interleaved}, wide {is_wide}: {} points, {within:.1}% within 5%, median {:.1}%, worst {:.1}%",
            errors.len(),
            errors[errors.len() / 2],
            errors[errors.len() - 1]
        );
        assert!(!is_check || is_interleaved || !is_wide || within >= 90.0);
    }
}
