//! What was built, as plain data, and its forms as JSON, HTML and terminal text.

mod channels;
mod data;
mod html;
mod loops;
mod synthesis;
mod text;

pub use channels::*;
pub use data::*;
pub use loops::*;
pub use synthesis::*;
