//! The fork server's list of checkpoints. It never waits for one: requests queue in their sockets.

use std::io;
use std::os::fd::AsFd;

use crate::checkpoint::{Role, Startup};
use crate::protocol::{Acquire, Recipe, Sharing, Wake};
use warplit_base::cache::{Cache, Key};
use warplit_base::channel::Channel;
use warplit_base::process;

/// Each is a process, and a descriptor here.
const MAX_NODES: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// Only a checkpoint that parsed its headers itself can be extended or precompiled.
    Parsed,
    Precompiled,
}

struct Node {
    key: Key,
    source: Source,
    stored: bool,
    /// The checkpoint that it was forked from, and shares the rest of its memory with.
    parent: Option<Key>,
    /// Its own memory, once it has said.
    bytes: u64,
    control: Channel,
}

/// Why a request went no further in this process.
enum Stop {
    Forked(Box<Startup>),
    Failed,
}

impl From<io::Error> for Stop {
    fn from(_: io::Error) -> Self {
        Self::Failed
    }
}

/// The checkpoints of a run.
pub struct Registry {
    /// The one used last comes last.
    nodes: Vec<Node>,
    max_bytes: u64,
    /// Each closes when a precompiled header has been written.
    writers: Vec<Channel>,
}

impl Registry {
    /// The checkpoints will hold at most `max_bytes` together.
    pub fn new(max_bytes: u64) -> Self {
        Self {
            nodes: Vec::new(),
            max_bytes,
            writers: Vec::new(),
        }
    }

    /// Has a compiler answer on `socket`. In a child that this forks, says what it is to become.
    pub fn acquire(&mut self, request: Acquire, socket: Channel) -> Option<Startup> {
        if request.sharing == Sharing::Private {
            let child = process::fork().is_ok_and(|pid| pid.is_none());
            return child.then_some(Startup {
                recipe: request.recipe,
                socket,
                role: Role::PrivateCompiler,
            });
        }
        self.nodes.retain(|node| !node.control.has_hung_up());
        self.writers.retain(|writer| !writer.has_hung_up());
        if request.sharing == Sharing::Renewed {
            self.discard(&request);
        }
        let outcome = self.resume(request, &socket);
        if let Err(Stop::Forked(startup)) = outcome {
            return Some(*startup);
        }
        self.evict();
        None
    }

    /// Ends the checkpoints used longest ago, until the rest fit. Each first serves its queue.
    fn evict(&mut self) {
        for node in self
            .nodes
            .iter_mut()
            .filter(|node| node.bytes == 0 && node.control.is_ready())
        {
            node.bytes = node.control.receive().unwrap_or_default();
        }
        let parent_of = |&position: &usize| {
            let key = self.nodes[position].parent?;
            let is_parent = |node: &Node| node.key == key && node.source == Source::Parsed;
            self.nodes.iter().position(is_parent)
        };
        // One that stays holds the memory of those before it, so they stay too.
        let (mut stays, mut total) = (vec![false; self.nodes.len()], 0);
        for newest in (0..self.nodes.len()).rev() {
            let line = std::iter::successors(Some(newest), parent_of);
            let line = Vec::from_iter(line.take_while(|&position| !stays[position]));
            let bytes = line.iter().map(|&position| self.nodes[position].bytes);
            total += bytes
                .map(|own| own.max(self.max_bytes / MAX_NODES))
                .sum::<u64>();
            if total > self.max_bytes {
                break;
            }
            line.into_iter().for_each(|position| stays[position] = true);
        }
        let mut stays = stays.into_iter();
        self.nodes.retain(|_| stays.next() == Some(true));
    }

    /// Waits until the precompiled headers that are being written are whole.
    pub fn finish(&self) {
        for writer in &self.writers {
            writer.wait();
        }
    }

    fn discard(&mut self, request: &Acquire) {
        let mut recipe = request.recipe.clone();
        while !recipe.steps.is_empty() {
            let key = recipe.key();
            self.nodes.retain(|node| node.key != key);
            recipe.steps.pop();
        }
        if let Some(cache) = &request.cache {
            cache.remove(request.recipe.key());
        }
    }

    fn resume(&mut self, request: Acquire, socket: &Channel) -> Result<(), Stop> {
        let Acquire {
            recipe,
            additions,
            cache,
            persists,
            ..
        } = request;
        let key = recipe.key();
        let on_disk = |cache: &&Cache| cache.path(key).exists();
        if !self.promote(key, Source::Parsed) && !self.promote(key, Source::Precompiled) {
            match cache.as_ref().filter(on_disk) {
                Some(cache) => {
                    self.fork_checkpoint(&recipe, Role::CachedCheckpoint(cache.clone()))?
                }
                None => self.parse(&recipe)?,
            }
        }
        let node = self.nodes.last_mut().ok_or(Stop::Failed)?;
        node.control
            .send_with(&Wake::Resume(additions), &[socket.as_fd()])?;
        let is_unstored = persists && node.source == Source::Parsed && !node.stored;
        if let Some(cache) = cache.filter(|cache| is_unstored && !on_disk(&cache)) {
            let (near, far) = Channel::pair()?;
            node.control
                .send_with(&Wake::Precompile(cache, key), &[far.as_fd()])?;
            node.stored = true;
            self.writers.push(near);
        }
        Ok(())
    }

    /// Moves a checkpoint to the end of the list, if there is one.
    fn promote(&mut self, key: Key, source: Source) -> bool {
        let found = self
            .nodes
            .iter()
            .position(|node| node.key == key && node.source == source);
        found
            .inspect(|&position| self.nodes[position..].rotate_left(1))
            .is_some()
    }

    /// Leaves the parsed checkpoint of `recipe` at the end of the list.
    fn parse(&mut self, recipe: &Recipe) -> Result<(), Stop> {
        let key = recipe.key();
        if self.promote(key, Source::Parsed) {
            return Ok(());
        }
        let mut shorter = recipe.clone();
        let Some(step) = shorter.steps.pop().filter(|_| !shorter.steps.is_empty()) else {
            return self.fork_checkpoint(recipe, Role::ParsedCheckpoint);
        };
        self.parse(&shorter)?;
        let (control, far) = Channel::pair()?;
        let parent = self.nodes.last().ok_or(Stop::Failed)?;
        parent
            .control
            .send_with(&Wake::Extend(step), &[far.as_fd()])?;
        self.nodes.push(Node {
            key,
            parent: Some(parent.key),
            source: Source::Parsed,
            stored: false,
            bytes: 0,
            control,
        });
        Ok(())
    }

    fn fork_checkpoint(&mut self, recipe: &Recipe, role: Role) -> Result<(), Stop> {
        let (control, socket) = Channel::pair()?;
        if process::fork()?.is_none() {
            return Err(Stop::Forked(Box::new(Startup {
                recipe: recipe.clone(),
                socket,
                role,
            })));
        }
        let source = match role {
            Role::ParsedCheckpoint => Source::Parsed,
            _ => Source::Precompiled,
        };
        self.nodes.push(Node {
            key: recipe.key(),
            parent: None,
            source,
            stored: false,
            bytes: 0,
            control,
        });
        Ok(())
    }
}
