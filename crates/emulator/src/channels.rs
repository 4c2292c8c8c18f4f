//! The contents of channels, and the files behind I/O channels.

use cranelift_entity::PrimaryMap;
use sluice_ir::{Channel, ChannelId, Diagnostic, Program};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Write};

const READ_AHEAD_BYTES: u64 = 1 << 16;

pub struct Channels {
    queues: PrimaryMap<ChannelId, Queue>,
    /// Counts everything that could end a wait.
    pub progress: u64,
}

/// The host's end of a pipe is served only between runs, so the pipe holds at least this much.
const HOST_DEPTH: u32 = 4096;

struct Queue {
    channel: Channel,
    element_bytes: usize,
    /// A writer that is waiting has its element in here already, above the depth.
    bytes: VecDeque<u8>,
    /// Whether the reader has found it empty since it last got an element.
    is_wanted: bool,
    source: Option<File>,
    sink: Option<BufWriter<File>>,
}

impl Channels {
    pub fn new(program: &Program) -> Self {
        let queue = |channel: &Channel| Queue {
            channel: Channel {
                depth: channel.depth.max(if channel.is_host_pipe { HOST_DEPTH } else { 0 }),
                ..channel.clone()
            },
            element_bytes: channel.width.div_ceil(8) as usize,
            bytes: VecDeque::new(),
            is_wanted: false,
            source: None,
            sink: None,
        };
        Self { queues: program.channels.values().map(queue).collect(), progress: 0 }
    }

    pub fn fill(&self, id: ChannelId) -> u32 {
        let queue = &self.queues[id];
        ((queue.bytes.len() / queue.element_bytes) as u32).min(queue.channel.depth)
    }

    pub fn has_data(&self, id: ChannelId) -> bool {
        self.queues[id].bytes.len() >= self.queues[id].element_bytes
    }

    /// Whether the last element written has yet to find a place.
    pub fn is_overfull(&self, id: ChannelId) -> bool {
        let queue = &self.queues[id];
        queue.bytes.len() > queue.channel.depth as usize * queue.element_bytes
    }

    /// Whether a write that does not block succeeds.
    pub fn has_room(&self, id: ChannelId) -> bool {
        let queue = &self.queues[id];
        self.fill(id) < queue.channel.depth || queue.is_wanted && queue.bytes.is_empty() || queue.channel.io.is_some()
    }

    pub fn put(&mut self, id: ChannelId, data: &[u8]) -> Result<(), Diagnostic> {
        self.progress += 1;
        let queue = &mut self.queues[id];
        match (&queue.channel.io, &mut queue.sink) {
            (None, _) => queue.bytes.extend(data),
            (Some(_), Some(sink)) => sink.write_all(data).map_err(|error| queue.failure(error))?,
            (Some(path), None) => {
                queue.sink = Some(BufWriter::new(File::create(path).map_err(|error| queue.failure(error))?));
                return self.put(id, data);
            }
        }
        Ok(())
    }

    pub fn take(&mut self, id: ChannelId, data: &mut [u8]) -> Result<bool, Diagnostic> {
        if !self.has_data(id) {
            self.read_ahead(id)?;
        }
        let (has_data, queue) = (self.has_data(id), &mut self.queues[id]);
        self.progress += u64::from(has_data || !queue.is_wanted);
        queue.is_wanted = !has_data;
        Ok(has_data && queue.bytes.read_exact(data).is_ok())
    }

    /// Writes out what is buffered, and looks again at each file that had run dry.
    pub fn visit_files(&mut self) -> Result<(), Diagnostic> {
        for queue in self.queues.values_mut() {
            queue.sink.as_mut().map_or(Ok(()), Write::flush).map_err(|error| queue.failure(error))?;
        }
        self.queues.keys().try_for_each(|id| {
            if self.queues[id].is_wanted && !self.has_data(id) { self.read_ahead(id) } else { Ok(()) }
        })
    }

    fn read_ahead(&mut self, id: ChannelId) -> Result<(), Diagnostic> {
        let queue = &mut self.queues[id];
        let Some(path) = &queue.channel.io else { return Ok(()) };
        if queue.source.is_none() {
            match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                opened => queue.source = Some(opened.map_err(|error| queue.failure(error))?),
            }
        }
        if let Some(source) = &queue.source {
            let most = READ_AHEAD_BYTES.max(queue.element_bytes as u64);
            self.progress +=
                io::copy(&mut source.take(most), &mut queue.bytes).map_err(|error| queue.failure(error))?;
        }
        Ok(())
    }
}

impl Queue {
    fn failure(&self, error: io::Error) -> Diagnostic {
        let Channel { name, io, pos, .. } = &self.channel;
        let message = format!("channel `{name}` cannot use the file `{}`: {error}", io.as_deref().unwrap_or_default());
        Diagnostic::error("io-channel", *pos, message, "run the host in a folder where that file can be used")
    }
}
