//! What was built, as plain data, and its forms as JSON, HTML and terminal text.

mod accesses;
mod advice;
mod channels;
mod data;
mod design;
mod difference;
mod html;
mod loops;
mod memories;
mod placement;
pub mod profile;
mod synthesis;
mod text;

pub use accesses::*;
pub use advice::*;
pub use channels::*;
pub use data::*;
pub use design::*;
pub use difference::*;
pub use html::Page;
pub use loops::*;
pub use memories::*;
pub use placement::*;
pub use synthesis::*;
