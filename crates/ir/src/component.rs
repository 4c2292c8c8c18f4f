//! The ports that a C++ source asks for, with which a kernel is also written as a module of its own.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Component {
    /// Whose names the ports have.
    pub dialect: Dialect,
    pub call: Call,
    /// The arguments that are ports. The others stay in the register map.
    pub conduits: Vec<Conduit>,
    pub streams: Vec<StreamPort>,
    /// The channel of the value that a call returns, and the bits of that.
    pub result: Option<(String, u32)>,
    /// Whether the design that is being built is this module.
    pub is_top: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Sycl,
    Hls,
}

/// How a launch starts and ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Call {
    #[default]
    Registers,
    /// `stalls` is whether the caller can hold the end back.
    Ports { stalls: bool },
    /// It starts whenever it can.
    Always,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conduit {
    pub name: String,
    pub bits: u32,
    /// Each parameter that it gives, with what that is of it.
    pub params: Vec<(u32, Part)>,
    /// It does not change while a launch runs, so it needs no register.
    pub is_stable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The bits from this one up.
    From(u32),
    /// Of an address, the multiple of [`crate::BUFFER_ALIGNMENT`] at or below it, and the rest.
    Base,
    Offset,
}

/// An Avalon-ST port.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamPort {
    pub channel: String,
    /// What each signal's name starts with.
    pub name: String,
    pub has_valid: bool,
    pub has_ready: bool,
    /// The cycles after `ready` at which a word may move.
    pub ready_latency: u32,
    /// The end of each signal's name, its lowest bit in the channel's word, and its bits.
    pub fields: Vec<(&'static str, u32, u32)>,
}
