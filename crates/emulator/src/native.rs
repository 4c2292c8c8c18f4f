//! The boundary with compiled code.
#![allow(unsafe_code)]

use crate::abi::{Call, Layout, mailbox_bytes};
use crate::codegen::{self, Style};
use crate::lasting::Lasting;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use cranelift_entity::EntityRef;
use sluice_ir::{Argument, Launch, MemoryId, Program, Value};
use sluice_jit::{Code, FloatMode};
use std::sync::{Arc, Mutex};

/// What a running kernel calls.
pub trait Host {
    fn call(&mut self, call: Call, site: Value, numbers: [u64; 2], mailbox: &mut [u8]) -> u64;
}

type Entry = unsafe extern "C" fn(&mut Caller, *const u64, *mut u128, u64, u64);

struct Caller<'a> {
    kernel: &'a sluice_ir::Kernel,
    host: &'a mut dyn Host,
}

extern "C" fn call_host(caller: &mut Caller, call: u64, site: u64, first: u64, second: u64, mailbox: *mut u8) -> u64 {
    let (call, site) = (Call::ALL[call as usize], Value::new(site as usize));
    // Safety: the code generator makes the mailbox as large as any call of the kernel needs.
    let mailbox = unsafe { std::slice::from_raw_parts_mut(mailbox, mailbox_bytes(caller.kernel, call, site)) };
    let _mode = FloatMode::standard();
    caller.host.call(call, site, [first, second], mailbox)
}

/// A kernel as native code.
pub struct Compiled {
    program: Arc<Program>,
    kernel: usize,
    layout: Layout,
    entry: Entry,
    flushes_results: bool,
    _code: Mutex<Code>,
}

impl Compiled {
    pub fn new(program: Arc<Program>, index: usize, style: Style) -> Self {
        let kernel = &program.kernels[index];
        let (layout, host) = (Layout::of(kernel), call_host as *const () as usize);
        let mut name = String::new();
        let code = sluice_jit::compile(style.optimize, |emitter| {
            codegen::emit(emitter, &program.sources, kernel, &layout, style, host).map(|emitted| name = emitted)
        });
        // Safety: the function was emitted with this type.
        let entry = unsafe { std::mem::transmute::<usize, Entry>(code.address(&name)) };
        Self {
            kernel: index,
            flushes_results: style.flushes_results(kernel),
            program,
            layout,
            entry,
            _code: code.into(),
        }
    }

    /// Unoptimised code has a place on the stack for each value.
    pub fn stack_bytes(&self) -> usize {
        let values = self.program.kernels[self.kernel].insts.values();
        (1 << 20) + values.map(|inst| 256 + inst.width as usize * 2).sum::<usize>()
    }
}

/// A launch that is ready to run.
pub struct Bound {
    pub compiled: Arc<Compiled>,
    frame: Vec<u64>,
    /// The frame points into it.
    _lasting: Arc<Lasting>,
}

impl Bound {
    /// `device` must stay where it is for as long as this is run.
    pub fn new(compiled: Arc<Compiled>, lasting: Arc<Lasting>, launch: &Launch, device: &mut [u8]) -> Self {
        for argument in &launch.arguments {
            if let Argument::Buffer { address, bytes } = argument {
                assert!(address + bytes <= device.len() as u64, "a buffer lies outside device memory");
            }
        }
        let kernel = &compiled.program.kernels[compiled.kernel];
        let frame = compiled.layout.frame(kernel, launch, device.as_mut_ptr() as usize, &lasting);
        Self { frame, compiled, _lasting: lasting }
    }

    /// Copies from a buffer, with zeros for what lies past its end.
    pub fn read_padded(&self, buffer: MemoryId, offset: u32, bytes: &mut [u8]) {
        let [start, size] = [0, 1].map(|word| self.frame[2 * buffer.index() + word]);
        let byte = |at: u64| {
            // Safety: the frame gives the place and size of a buffer in device memory.
            if at < size { unsafe { *((start + at) as *const u8) } } else { 0 }
        };
        bytes.iter_mut().zip(u64::from(offset)..).for_each(|(place, at)| *place = byte(at));
    }

    pub fn run(&self, [first, last]: [u64; 2], host: &mut dyn Host) {
        let Compiled { program, kernel, layout, entry, flushes_results, .. } = &*self.compiled;
        let mut scratch = vec![0u128; layout.scratch_bytes.div_ceil(size_of::<u128>())];
        let mut caller = Caller { kernel: &program.kernels[*kernel], host };
        let _mode = flushes_results.then(FloatMode::flushing_results);
        // Safety: the frame and the scratch block have the layout that the code was made for, and the code checks
        // every access against the sizes in them.
        unsafe { entry(&mut caller, self.frame.as_ptr(), scratch.as_mut_ptr(), first, last) }
    }
}

/// A function on a stack of its own, which can stop in the middle of compiled code. It is told whether to go on.
pub struct Fiber<Yield: 'static, Return: 'static>(Coroutine<bool, Yield, Return>);

// Safety: its body is `Send`, and keeps nothing that belongs to one thread on its stack while it is suspended.
unsafe impl<Yield: Send, Return: Send> Send for Fiber<Yield, Return> {}

impl<Yield, Return> Fiber<Yield, Return> {
    pub fn new(stack_bytes: usize, body: impl FnOnce(&dyn Fn(Yield) -> bool) -> Return + Send + 'static) -> Self {
        let stack = DefaultStack::new(stack_bytes).expect("there is address space for a stack");
        Self(Coroutine::with_stack(stack, |yielder, _| body(&|reason| yielder.suspend(reason))))
    }

    pub fn resume(&mut self) -> CoroutineResult<Yield, Return> {
        self.0.resume(true)
    }
}

impl<Yield, Return> Drop for Fiber<Yield, Return> {
    /// Compiled code cannot be unwound, so it is asked to return.
    fn drop(&mut self) {
        while self.0.started() && !self.0.done() {
            self.0.resume(false);
        }
    }
}
