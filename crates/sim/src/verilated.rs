//! The written Verilog, built by Verilator into a shared library.
#![allow(unsafe_code)]

use crate::{Circuit, Pins};
use std::ffi::c_void;
use std::fmt::Write;
use std::path::Path;

pub use sluice_netlist::verilog::SIMULATION_MACRO as MACRO;

/// A header to include in every file that Verilator generates.
pub const HEADER: &str = "#include <cstdint>\nvoid sluice_check(uint32_t site, uint32_t value);\n";

/// The C++ that connects the model, whose class is `Vtop`, to a buffer of pins.
pub fn harness(pins: &Pins) -> String {
    let (mut inputs, mut outputs) = (String::new(), String::new());
    for (name, pin) in &pins.inputs {
        let _ = writeln!(inputs, "  std::memcpy(&top.{name}, pins + {}, sizeof top.{name});", pin.word);
    }
    for (name, pin) in &pins.outputs {
        let _ = writeln!(outputs, "  std::memcpy(pins + {}, &top.{name}, sizeof top.{name});", pin.word);
    }
    let (reset, fault, ranges) = (Pins::RESET, Pins::FAULT, pins.ranges);
    format!(
        r#"#include "Vtop.h"
#include <cstring>

struct Model {{
  VerilatedContext context;
  Vtop top{{&context}};
}};

static thread_local uint64_t *pins;

void sluice_check(uint32_t site, uint32_t value) {{
  const uint64_t *range = pins + {ranges} + 2 * site;
  const uint32_t moved = value + range[0];
  if (moved >= range[1]) {{
    pins[{fault}] = site + 1;
    pins[{fault} + 1] = moved;
  }}
}}

extern "C" void *sluice_create() {{ return new Model; }}
extern "C" void sluice_destroy(void *model) {{ delete static_cast<Model *>(model); }}

extern "C" void sluice_step(void *model, uint64_t *buffer) {{
  Vtop &top = static_cast<Model *>(model)->top;
  pins = buffer;
  top.reset = pins[{reset}];
{inputs}  top.clock = 0;
  top.eval();
  top.clock = 1;
  top.eval();
{outputs}}}
"#
    )
}

pub struct Verilated {
    model: *mut c_void,
    pin_words: usize,
    step: unsafe extern "C" fn(*mut c_void, *mut u64),
    destroy: unsafe extern "C" fn(*mut c_void),
}

// Safety: the model has a context of its own, and is used by one thread at a time.
unsafe impl Send for Verilated {}

impl Verilated {
    /// `library` was built from [`harness`] for these pins.
    pub fn load(library: &Path, pins: &Pins) -> Result<Self, String> {
        // Safety: the harness defines these functions with these signatures. The library stays loaded, because
        // Verilator's runtime leaves thread-local destructors behind.
        let load = || unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(library)?));
            let create = library.get::<unsafe extern "C" fn() -> *mut c_void>(b"sluice_create")?;
            Ok(Self {
                step: *library.get(b"sluice_step")?,
                destroy: *library.get(b"sluice_destroy")?,
                model: create(),
                pin_words: pins.words,
            })
        };
        load().map_err(|error: libloading::Error| error.to_string())
    }
}

impl Circuit for Verilated {
    fn step(&mut self, pins: &mut [u64]) {
        assert_eq!(pins.len(), self.pin_words);
        // Safety: the buffer has the size that the harness was written for.
        unsafe { (self.step)(self.model, pins.as_mut_ptr()) }
    }
}

impl Drop for Verilated {
    fn drop(&mut self) {
        // Safety: the model came from `sluice_create` and is not used again.
        unsafe { (self.destroy)(self.model) }
    }
}
