//! What was built, as plain data, and its forms as JSON, HTML and terminal text.

mod accesses;
mod channels;
mod data;
mod html;
mod loops;
mod synthesis;
mod text;

pub use accesses::*;
pub use channels::*;
pub use data::*;
pub use loops::*;
pub use synthesis::*;
