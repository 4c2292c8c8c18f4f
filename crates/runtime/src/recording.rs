//! Notes what an engine is given and what it leaves, for a testbench.

use crate::{Ended, Engine, Executable, lock};
use sluice_export::{Event, Recording};
use sluice_ir::{Argument, Launch};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const ALIGNMENT: u64 = 1024;

struct Recorder {
    engine: Box<dyn Engine>,
    recording: Arc<Mutex<Recording>>,
    /// The address and size of each buffer of each running kernel.
    running: BTreeMap<usize, Vec<(u64, u64)>>,
    /// Where each buffer is in the testbench, whose memory is too small for the gaps between them.
    places: BTreeMap<(u64, u64), u64>,
}

impl Executable {
    /// The same, with the recording that its launches will add to.
    pub fn recorded(self) -> (Self, Arc<Mutex<Recording>>) {
        let recording = Arc::new(Mutex::new(Recording::default()));
        let engine = self.engine.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        let engine: Box<dyn Engine> = Box::new(Recorder {
            engine,
            recording: recording.clone(),
            running: BTreeMap::new(),
            places: BTreeMap::new(),
        });
        (Self { engine: engine.into(), ..self }, recording)
    }
}

impl Recorder {
    /// What another running kernel has too depends on timing, and is left out.
    fn note(&self, buffers: &[(u64, u64)], memory: &[u8], event: fn(u64, Vec<u8>) -> Event) {
        let alone = buffers.iter().filter(|buffer| !self.running.values().flatten().any(|other| other == *buffer));
        let events = alone.map(|buffer @ &(address, bytes)| {
            event(self.places[buffer], memory[address as usize..][..bytes as usize].to_vec())
        });
        lock(&self.recording).events.extend(events);
    }
}

impl Engine for Recorder {
    fn start(&mut self, kernel: usize, launch: &Launch, memory: &mut [u8]) {
        let (mut moved, mut buffers) = (launch.clone(), Vec::new());
        for argument in &mut moved.arguments {
            if let Argument::Buffer { address, bytes: bytes @ 1.. } = argument {
                let end = self.places.iter().map(|((_, bytes), place)| place + bytes).max().unwrap_or(1);
                buffers.push((*address, *bytes));
                *address = *self.places.entry((*address, *bytes)).or_insert(end.next_multiple_of(ALIGNMENT));
            }
        }
        self.note(&buffers, memory, Event::Fill);
        self.running.insert(kernel, buffers);
        lock(&self.recording).events.push(Event::Start(kernel, moved));
        self.engine.start(kernel, launch, memory);
    }

    fn run(&mut self, cycles: u64, memory: &mut [u8]) -> Option<Ended> {
        let ended = self.engine.run(cycles, memory);
        if let Some(Ended::Finished { kernel, .. }) = ended {
            lock(&self.recording).events.push(Event::Finish(kernel));
            let buffers = self.running.remove(&kernel).unwrap_or_default();
            self.note(&buffers, memory, Event::Expect);
            lock(&self.recording).cycles = self.engine.cycle();
        }
        ended
    }

    fn abort(&mut self) {
        self.engine.abort();
    }

    fn cycle(&self) -> u64 {
        self.engine.cycle()
    }
}
