//! Graphs of work, which are captured from streams or built a node at a time.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::status::{Result, Status, require};
use crate::streams::fresh_handle;
use crate::work::Work;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) work: Work,
    pub(crate) after: Vec<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Graph {
    /// Handles rise, so these are in the order in which they were added.
    pub(crate) nodes: BTreeMap<usize, Node>,
    /// Whether its capture went wrong.
    pub(crate) invalid: bool,
}

impl Graph {
    pub(crate) fn add(&mut self, work: Work, after: Vec<usize>) -> Result<usize> {
        require(
            after.iter().all(|node| self.nodes.contains_key(node)),
            Status::InvalidValue,
        )?;
        let handle = fresh_handle();
        self.nodes.insert(handle, Node { work, after });
        Ok(handle)
    }

    /// Whether every node is among `tips`, or comes before one of them.
    pub(crate) fn all_lead_to(&self, mut tips: Vec<usize>) -> bool {
        let mut seen = HashSet::new();
        while let Some(handle) = tips.pop() {
            if let Some(node) = self.nodes.get(&handle).filter(|_| seen.insert(handle)) {
                tips.extend(&node.after);
            }
        }
        seen.len() == self.nodes.len()
    }

    /// Each node's work after that of those that it depends on. Fails if there is a cycle.
    pub(crate) fn in_order(&self) -> Result<Work> {
        let (mut done, mut all) = (HashMap::new(), Vec::new());
        while all.len() < self.nodes.len() {
            let before = all.len();
            for (handle, node) in &self.nodes {
                let after = node.after.iter().map(|earlier| done.get(earlier).copied());
                if let Some(after) = after
                    .collect::<Option<_>>()
                    .filter(|_| !done.contains_key(handle))
                {
                    done.insert(handle, all.len());
                    all.push((node.work.clone(), after));
                }
            }
            require(all.len() > before, Status::InvalidValue)?;
        }
        Ok(Work::Many(all))
    }
}

/// Instantiated graphs are among them, as copies with the same handles for their nodes.
#[derive(Default)]
pub(crate) struct Graphs(HashMap<usize, Graph>);

impl Graphs {
    pub(crate) fn insert(&mut self, graph: Graph) -> usize {
        let handle = fresh_handle();
        self.0.insert(handle, graph);
        handle
    }

    pub(crate) fn get(&mut self, handle: usize) -> Result<&mut Graph> {
        self.0.get_mut(&handle).ok_or(Status::InvalidValue)
    }

    pub(crate) fn remove(&mut self, handle: usize) -> Result<Graph> {
        self.0.remove(&handle).ok_or(Status::InvalidValue)
    }

    /// The node in the graph that it was added to, which is older than any copy.
    pub(crate) fn node(&mut self, handle: usize) -> Result<&mut Node> {
        let holders = self
            .0
            .iter_mut()
            .filter_map(|(graph, found)| Some((graph, found.nodes.get_mut(&handle)?)));
        holders
            .min_by_key(|&(graph, _)| graph)
            .map(|(_, node)| node)
            .ok_or(Status::InvalidValue)
    }

    /// Returns the new node.
    pub(crate) fn capture(&mut self, graph: usize, work: Work, after: Vec<usize>) -> Result<usize> {
        let graph = self.get(graph)?;
        require(!graph.invalid, Status::StreamCaptureInvalidated)?;
        graph.add(work, after)
    }

    /// The script did what the capture of `graph` does not allow.
    pub(crate) fn invalidate(&mut self, graph: usize) -> Result {
        self.get(graph)?.invalid = true;
        Err(Status::StreamCaptureUnsupported)
    }
}
