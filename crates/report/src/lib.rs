//! What was built, as plain data, and its forms as JSON, HTML and terminal text.

mod data;
mod html;
mod synthesis;
mod text;

pub use data::*;
pub use synthesis::*;
