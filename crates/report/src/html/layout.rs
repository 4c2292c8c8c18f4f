//! Places the boxes and arrows of a graph.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

/// Above this many boxes, the search for fewer crossings takes too long.
const MOST_TO_UNTANGLE: usize = 150;
const MARGIN: f64 = 12.0;

#[derive(Default)]
pub struct Drawing {
    /// The top left corner of each box.
    pub corners: Vec<[f64; 2]>,
    pub arrows: Vec<Curve>,
    /// The least and the greatest coordinates.
    bounds: Option<[[f64; 2]; 2]>,
}

pub struct Curve {
    /// SVG path data.
    pub path: String,
    pub points_back: bool,
}

/// There must be at least one box.
pub fn place(sizes: &[[f64; 2]], edges: &[(usize, usize)]) -> Drawing {
    let (mut graph, mut drawing) = (VisualGraph::new(Orientation::TopToBottom), Drawing::default());
    let add = |&[width, height]: &[f64; 2]| {
        let (shape, size) = (ShapeKind::new_box(""), Point::new(width, height));
        let mut element = Element::create(shape, StyleAttr::simple(), Orientation::TopToBottom, size);
        element.pos = layout::core::geometry::Position::new(Point::zero(), size, Point::zero(), Point::new(14.0, 36.0));
        graph.add_node(element)
    };
    let handles: Vec<_> = sizes.iter().map(add).collect();
    edges.iter().for_each(|&(from, to)| graph.add_edge(Arrow::simple(""), handles[from], handles[to]));
    graph.do_it(false, sizes.len() > MOST_TO_UNTANGLE, false, &mut drawing);
    for handle in handles {
        let (least, most) = graph.pos(handle).bbox(false);
        [least, most].into_iter().for_each(|point| drawing.include(point));
        drawing.corners.push([least.x.round(), least.y.round()]);
    }
    drawing
}

impl Drawing {
    fn include(&mut self, Point { x, y }: Point) {
        let [least, most] = self.bounds.unwrap_or([[x, y]; 2]);
        self.bounds = Some([[least[0].min(x), least[1].min(y)], [most[0].max(x), most[1].max(y)]]);
    }

    /// The left, top, width and height.
    pub fn frame(&self) -> [f64; 4] {
        let [[left, top], [right, bottom]] = self.bounds.unwrap_or_default();
        [left - MARGIN, top - MARGIN, right - left + 2.0 * MARGIN, bottom - top + 2.0 * MARGIN].map(f64::round)
    }
}

/// The page draws the boxes itself, so only arrows are kept.
impl RenderBackend for Drawing {
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        head: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let mut text = String::new();
        for (at, &(first, second)) in path.iter().enumerate() {
            [first, second].into_iter().for_each(|point| self.include(point));
            let (before, between) = [("M", "C"), (" ", " "), ("S", " ")][at.min(2)];
            text += &format!("{before}{:.0} {:.0}{between}{:.0} {:.0}", first.x, first.y, second.x, second.y);
        }
        self.arrows.push(Curve { path: text, points_back: head.0 });
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
