//! The host's end of a pipe: a queue in its own memory, which is emptied into a channel or filled from one.

use crate::{Executable, lock};
use sluice_ir::ChannelId;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

pub struct HostPipe {
    pub host_writes: bool,
    pub packet_bytes: usize,
    pub capacity: usize,
    packets: Mutex<VecDeque<Vec<u8>>>,
}

impl HostPipe {
    pub fn new(host_writes: bool, packet_bytes: usize, capacity: usize) -> Arc<Self> {
        Arc::new(Self { host_writes, packet_bytes, capacity, packets: Mutex::default() })
    }

    /// The packets that the host can write or read now.
    pub fn available(&self) -> usize {
        let held = lock(&self.packets).len();
        if self.host_writes { self.capacity.saturating_sub(held) } else { held }
    }

    pub fn push(&self, packet: &[u8]) {
        lock(&self.packets).push_back(packet.into());
    }

    pub fn pop(&self) -> Option<Vec<u8>> {
        lock(&self.packets).pop_front()
    }

    /// Whether any packet moved.
    fn exchange(&self, executable: &Executable, channel: ChannelId) -> bool {
        let (mut engine, mut packets) = (lock(&executable.engine), lock(&self.packets));
        let before = packets.len();
        if self.host_writes {
            while packets.front().is_some_and(|packet| engine.write_pipe(channel, packet)) {
                packets.pop_front();
            }
        } else {
            let mut packet = vec![0; self.packet_bytes];
            while packets.len() < self.capacity && engine.read_pipe(channel, &mut packet) {
                packets.push_back(packet.clone());
            }
        }
        packets.len() != before
    }
}

/// Which host pipe each channel is joined to.
#[derive(Default)]
pub(crate) struct Connections(Vec<(Weak<Executable>, ChannelId, Weak<HostPipe>)>);

impl Connections {
    pub fn connect(&mut self, executable: &Arc<Executable>, channel: ChannelId, pipe: &Arc<HostPipe>) {
        let executable = Arc::downgrade(executable);
        self.0.retain(|(other, id, pipe)| pipe.strong_count() > 0 && !(other.ptr_eq(&executable) && *id == channel));
        self.0.push((executable, channel, Arc::downgrade(pipe)));
    }

    /// The program that the host last joined a pipe to.
    pub fn program(&self) -> Option<Arc<Executable>> {
        self.0.iter().rev().filter(|(.., pipe)| pipe.strong_count() > 0).find_map(|(program, ..)| program.upgrade())
    }

    /// Whether any packet moved.
    pub fn exchange(&self) -> bool {
        let live =
            self.0.iter().filter_map(|(executable, id, pipe)| Some((executable.upgrade()?, *id, pipe.upgrade()?)));
        live.filter(|(executable, channel, pipe)| pipe.exchange(executable, *channel)).count() > 0
    }
}
