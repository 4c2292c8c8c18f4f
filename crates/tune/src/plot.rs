//! Run time against area, as an SVG with logarithmic axes.

use crate::{Candidate, Front};
use maud::html;

const SIZE: [f64; 2] = [720.0, 460.0];
const MARGIN: f64 = 64.0;
const BLUE: &str = "#1f63b5";
const ORANGE: &str = "#c8500a";

struct Axis {
    /// The values at its ends, and their coordinates.
    values: [f64; 2],
    ends: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64>, ends: [f64; 2]) -> Self {
        let [low, high] = values.fold([f64::MAX, 0.0], |[low, high], value| [low.min(value), value.max(high)]);
        Self { values: [low / 1.6, high * 1.6], ends }
    }

    fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.values, self.ends);
        (start + (end - start) * (value / low).ln() / (high / low).ln()).round()
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        let round = (-4..12).flat_map(|power| [1, 2, 5].map(|digit| format!("{digit}e{power}").parse()));
        round.flatten().filter(|tick| (self.values[0]..=self.values[1]).contains(tick))
    }
}

pub fn draw(front: &Front) -> String {
    let ([width, height], percent) = (SIZE, |it: &Candidate| (it.share * 100.0).max(0.001));
    let x = Axis::around(front.candidates.iter().map(percent), [MARGIN, width - MARGIN / 2.0]);
    let y = Axis::around(front.candidates.iter().map(Candidate::microseconds), [height - MARGIN, MARGIN / 1.5]);
    let at = |it: &Candidate| (x.place(percent(it)), y.place(it.microseconds()));
    let modelled = front.front.iter().filter(|it| !it.measured.is_routed);
    let line: String = modelled.map(at).map(|(x, y)| format!("{x},{y} ")).collect();
    let dot = |it: &Candidate, radius: u32, fill: &str| {
        html! { circle cx=(at(it).0) cy=(at(it).1) r=(radius) fill=(fill) { title { (it) } } }
    };
    let plot = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) font-family="sans-serif" font-size="12" {
            rect width="100%" height="100%" fill="white" {}
            @for tick in x.ticks() {
                line x1=(x.place(tick)) x2=(x.place(tick)) y1=(y.ends[0]) y2=(y.ends[1]) stroke="#ddd" {}
                text x=(x.place(tick)) y=(y.ends[0] + 18.0) text-anchor="middle" { (tick) "%" }
            }
            @for tick in y.ticks() {
                line x1=(x.ends[0]) x2=(x.ends[1]) y1=(y.place(tick)) y2=(y.place(tick)) stroke="#ddd" {}
                text x=(MARGIN - 8.0) y=(y.place(tick) + 4.0) text-anchor="end" { (tick) }
            }
            text x=(width / 2.0) y=(height - 20.0) text-anchor="middle" { "Share of the fullest resource" }
            text x="12" y="24" { "Run time, µs" }
            text x=(x.ends[1]) y="24" text-anchor="end" {
                tspan fill="#888" { "● tried" } tspan dx="12" fill=(BLUE) { "● modelled front" }
                tspan dx="12" fill=(ORANGE) { "● routed" } tspan dx="12" { "○ chosen" }
            }
            @for candidate in &front.candidates { (dot(candidate, 3, "#aaa")) }
            polyline points=(line) fill="none" stroke=(BLUE) {}
            @for (candidate, row) in front.front.iter().zip(1..) {
                (dot(candidate, 5, if candidate.measured.is_routed { ORANGE } else { BLUE }))
                text x=(at(candidate).0 - 9.0) y=(at(candidate).1 + 15.0) text-anchor="end" { (row) }
            }
            circle cx=(at(&front.chosen).0) cy=(at(&front.chosen).1) r="9" fill="none" stroke="black" {}
        }
    };
    plot.into_string() + "\n"
}
