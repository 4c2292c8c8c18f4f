//! The types and calls of the headers that the compiler knows by name.

use crate::llvm::{Type, Val};
use sluice_ir::{Attribute, Pos};

/// `(object, bytes, name, number, text)`: a memory attribute that a type asks for. A negative number is none.
pub const ATTRIBUTE: &str = "sluice.cxx.attribute";
/// `(name, number)`: a property of the kernel.
pub const PROPERTY: &str = "sluice.keep.property";
/// `(name, reason)`: a property that changes nothing.
pub const IDLE: &str = "sluice.keep.idle";

/// Whether a type is `sluice::NAME`. LLVM numbers the instances of a template.
pub fn is(ty: Type, name: &str) -> bool {
    ty.struct_name()
        .is_some_and(|own| own.strip_prefix("struct.sluice::").and_then(|it| it.split('.').next()) == Some(name))
}

pub fn attribute(name: &str, numbers: Vec<i64>, pos: Pos) -> Attribute {
    Attribute { name: name.into(), numbers, texts: Vec::new(), memories: Vec::new(), pos }
}

/// The attributes that a global variable has by its type: an `ihc::stream` is a channel.
pub fn implied(global: Val, pos: impl FnOnce() -> Pos) -> Vec<Attribute> {
    let is_stream = |ty: Type| ty.count() == 1 && is(ty.member(0), "stream_id") && ty.struct_name().is_some();
    let Some(value) = global.initializer().filter(|value| is_stream(value.ty())) else { return Vec::new() };
    let (depth, pos) = (value.element(0).and_then(|id| id.element(0)?.as_integer()).unwrap_or(0), pos());
    vec![attribute("channel", Vec::new(), pos), attribute("depth", vec![depth], pos)]
}
