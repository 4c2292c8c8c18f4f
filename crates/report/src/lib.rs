//! What was built, as plain data, and its forms as JSON, HTML and terminal text.

mod accesses;
mod channels;
mod data;
mod html;
mod loops;
mod memories;
mod synthesis;
mod text;

pub use accesses::*;
pub use channels::*;
pub use data::*;
pub use loops::*;
pub use memories::*;
pub use synthesis::*;
