//! Draws a graph of labelled boxes.

use super::layout;
use super::widgets::{counted, heat};
use maud::{Markup, html};

const LETTER: f64 = 7.0;
const HEIGHT: f64 = 38.0;
/// A wider drawing scrolls rather than shrinks further.
const LEAST_SCALE: f64 = 0.75;

#[derive(Default)]
pub struct Node {
    pub title: String,
    pub detail: String,
    pub class: String,
    pub is_rounded: bool,
    pub anchor: Option<String>,
}

impl Node {
    /// Colours it by its share of stalled cycles, if that was measured.
    pub fn stalling(self, percent: Option<f64>) -> Self {
        let Some(percent) = percent else { return self };
        Self { detail: format!("stalls {percent:.0}%"), class: heat(percent).into(), ..self }
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<(usize, usize)>,
}

impl Graph {
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn join(&mut self, from: usize, to: usize) {
        if !self.edges.contains(&(from, to)) {
            self.edges.push((from, to));
        }
    }

    pub fn draw(&self) -> Markup {
        if self.nodes.is_empty() {
            return html! {};
        }
        let size = |node: &Node| {
            [node.title.chars().count().max(node.detail.chars().count() * 9 / 10) as f64 * LETTER + 20.0, HEIGHT]
        };
        let sizes: Vec<_> = self.nodes.iter().map(size).collect();
        let drawing = layout::place(&sizes, &self.edges);
        let [left, top, width, height] = drawing.frame();
        html! { div.scrolls {
            svg.drawing viewBox={ (left) " " (top) " " (width) " " (height) } style={ "max-width:" (width) "px;min-width:" (width * LEAST_SCALE) "px" }
                role="group" aria-label={ "A graph of " (counted(sizes.len() as u64, "part")) } {
                marker #tip viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto-start-reverse" { path d="M0 0L8 4L0 8z" {} }
                @for arrow in &drawing.arrows {
                    path d=(arrow.path) marker-start=[arrow.points_back.then_some("url(#tip)")] marker-end=[(!arrow.points_back).then_some("url(#tip)")] {}
                }
                @for ((node, [x, y]), [width, _]) in self.nodes.iter().zip(&drawing.corners).zip(&sizes) {
                    a class=(node.class) href=[node.anchor.as_ref().map(|anchor| format!("#{anchor}"))] data-at=[&node.anchor] data-what={ (node.title) ": " (node.detail) } {
                        rect x=(x) y=(y) width=(width) height=(HEIGHT) rx=(if node.is_rounded { 16 } else { 3 }) {}
                        text x=(x + width / 2.0) y=(y + 16.0) font-weight="600" { (node.title) }
                        text.detail x=(x + width / 2.0) y=(y + 30.0) { (node.detail) }
                    }
                }
            }
        } }
    }
}
