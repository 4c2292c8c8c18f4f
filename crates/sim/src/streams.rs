//! The stream ports of I/O channels, each fed from or drained into the file that its `io` attribute names,
//! and those of host pipes.

use crate::Pins;
use sluice_ir::{Channel, ChannelId, Diagnostic, Program};
use sluice_netlist::interface::Interface;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};

/// More than a port can take between two visits to its file.
const READ_AHEAD_WORDS: usize = 1 << 15;

struct Stream {
    id: ChannelId,
    channel: Channel,
    is_input: bool,
    /// The words of its pins.
    valid: usize,
    ready: usize,
    data: usize,
    bytes: VecDeque<u8>,
    file: Option<File>,
}

pub struct Streams(Vec<Stream>);

impl Streams {
    pub fn new(program: &Program, interface: &Interface, pins: &Pins) -> Self {
        let stream = |((id, channel), port): ((ChannelId, &Channel), &String)| {
            let [valid, ready, data] = ["valid", "ready", "data"].map(|signal| pins.word(&format!("{port}_{signal}")));
            Stream {
                id,
                channel: channel.clone(),
                is_input: pins.inputs.contains_key(&format!("{port}_valid")),
                valid,
                ready,
                data,
                bytes: VecDeque::new(),
                file: None,
            }
        };
        let ports = program
            .channels
            .iter()
            .zip(&interface.channels)
            .filter_map(|(channel, probe)| Some((channel, probe.port.as_ref()?)));
        Self(ports.map(stream).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the ports' outputs and sets their inputs for this cycle.
    pub fn serve(&mut self, pins: &mut [u64]) {
        for stream in &mut self.0 {
            let size = stream.channel.width.div_ceil(8) as usize;
            if !stream.is_input {
                pins[stream.ready] = 1;
                let word = pins[stream.data..].iter().flat_map(|word| word.to_le_bytes());
                stream.bytes.extend(word.take(if pins[stream.valid] != 0 { size } else { 0 }));
            } else {
                pins[stream.valid] = (stream.bytes.len() >= size && pins[stream.ready] != 0).into();
                if pins[stream.valid] != 0 {
                    pins[stream.data..][..size.div_ceil(8)].fill(0);
                    stream
                        .bytes
                        .drain(..size)
                        .enumerate()
                        .for_each(|(at, byte)| pins[stream.data + at / 8] |= u64::from(byte) << (at % 8 * 8));
                    let unused = stream.channel.width.next_multiple_of(64) - stream.channel.width;
                    pins[stream.data + size.div_ceil(8) - 1] &= u64::MAX >> unused;
                }
            }
        }
    }

    fn of_host(&mut self, id: ChannelId) -> Option<&mut VecDeque<u8>> {
        self.0.iter_mut().find(|stream| stream.id == id && stream.channel.io.is_none()).map(|stream| &mut stream.bytes)
    }

    /// Whether a host pipe had room for the packet.
    pub fn write_pipe(&mut self, id: ChannelId, packet: &[u8]) -> bool {
        let with_room = self.of_host(id).filter(|bytes| bytes.len() < READ_AHEAD_WORDS * packet.len());
        with_room.map(|bytes| bytes.extend(packet)).is_some()
    }

    /// Whether a host pipe had a packet.
    pub fn read_pipe(&mut self, id: ChannelId, packet: &mut [u8]) -> bool {
        self.of_host(id).is_some_and(|bytes| bytes.len() >= packet.len() && bytes.read_exact(packet).is_ok())
    }

    /// Writes out what has been drained, and reads ahead. A file that is not there yet is waited for.
    pub fn visit_files(&mut self) -> Result<(), Diagnostic> {
        self.0
            .iter_mut()
            .filter(|stream| stream.channel.io.is_some())
            .try_for_each(|stream| stream.visit().map_err(|error| stream.failure(&error)))
    }
}

impl Stream {
    fn failure(&self, error: &io::Error) -> Diagnostic {
        let Channel { name, io, pos, .. } = &self.channel;
        let message = format!("channel `{name}` cannot use the file `{}`: {error}", io.as_deref().unwrap_or_default());
        Diagnostic::error("io-channel", *pos, message, "run the host in a folder where that file can be used")
    }

    fn visit(&mut self) -> io::Result<()> {
        let path = self.channel.io.as_deref().unwrap_or_default();
        if self.file.is_none() && (self.is_input || !self.bytes.is_empty()) {
            self.file = match if self.is_input { File::open(path) } else { File::create(path) } {
                Err(error) if self.is_input && error.kind() == ErrorKind::NotFound => None,
                opened => Some(opened?),
            };
        }
        let wanted = (READ_AHEAD_WORDS * self.channel.width.div_ceil(8) as usize).saturating_sub(self.bytes.len());
        match &mut self.file {
            Some(file) if self.is_input => io::copy(&mut file.take(wanted as u64), &mut self.bytes).map(drop),
            Some(file) => file.write_all(&Vec::from(std::mem::take(&mut self.bytes))),
            None => Ok(()),
        }
    }
}
