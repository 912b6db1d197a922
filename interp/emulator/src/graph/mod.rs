//! Graphs of work, which are captured from streams or built a node at a time.

mod action;
mod instance;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};

pub(crate) use action::{Action, Attributes, Conditional, KernelNode};
use instance::Instance;

use crate::conditions;
use crate::handles::fresh_handle;
use crate::status::{Result, Status, valid};
use crate::work::HostCall;

/// One end of an edge, with the edge's `cudaGraphEdgeData`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Link {
    pub(crate) node: usize,
    pub(crate) data: u64,
}

impl Link {
    pub(crate) fn plain(node: usize) -> Self {
        Self { node, data: 0 }
    }
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) graph: usize,
    pub(crate) device: usize,
    pub(crate) action: Action,
    /// What it depends on, and what depends on it.
    pub(crate) after: Vec<Link>,
    pub(crate) before: Vec<Link>,
    /// Only a node of an instance can be disabled.
    pub(crate) is_enabled: bool,
}

/// A resource of the script's, which is destroyed when nothing refers to it any more.
pub(crate) struct UserObject(pub(crate) HostCall);

impl Drop for UserObject {
    fn drop(&mut self) {
        // As on a GPU, it gets a thread of its own: this one holds the runtime's locks.
        let (destroy, data) = self.0;
        let _ = std::thread::Builder::new().spawn(move || destroy(data));
    }
}

/// Counted references to user objects, by handle.
pub(crate) type References = BTreeMap<usize, (Arc<UserObject>, u64)>;

/// A value that chooses what a conditional node does.
#[derive(Clone, Copy)]
pub(crate) struct Condition {
    /// What it is when a launch begins, if that was given.
    pub(crate) default: Option<u32>,
    pub(crate) is_used: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    /// Handles rise, so these are in the order in which they were added.
    pub(crate) nodes: BTreeSet<usize>,
    /// The node whose child or body it is.
    pub(crate) parent: Option<usize>,
    /// In a clone: each node, by the one that it was made from.
    pub(crate) clones: HashMap<usize, usize>,
    /// By handle.
    pub(crate) conditions: BTreeMap<usize, Condition>,
    pub(crate) references: References,
}

#[derive(Default)]
pub(crate) struct Graphs {
    graphs: HashMap<usize, Graph>,
    nodes: HashMap<usize, Node>,
    instances: HashMap<usize, Instance>,
    /// The references that the script has.
    pub(crate) references: References,
    user_objects: HashMap<usize, Weak<UserObject>>,
}

impl Graphs {
    /// With `count` references of the script's.
    pub(crate) fn add_user_object(&mut self, object: Arc<UserObject>, count: u64) -> usize {
        let handle = fresh_handle();
        self.user_objects.insert(handle, Arc::downgrade(&object));
        self.references.insert(handle, (object, count));
        handle
    }

    pub(crate) fn user_object(&self, handle: usize) -> Result<Arc<UserObject>> {
        let found = self.user_objects.get(&handle).and_then(Weak::upgrade);
        found.ok_or(Status::InvalidValue)
    }

    pub(crate) fn create(&mut self) -> usize {
        let handle = fresh_handle();
        self.graphs.insert(handle, Graph::default());
        handle
    }

    pub(crate) fn get(&mut self, handle: usize) -> Result<&mut Graph> {
        self.graphs.get_mut(&handle).ok_or(Status::InvalidValue)
    }

    pub(crate) fn node(&mut self, handle: usize) -> Result<&mut Node> {
        self.nodes.get_mut(&handle).ok_or(Status::InvalidValue)
    }

    /// Fails unless `links` lead to different nodes of `graph`.
    pub(crate) fn check_links(&mut self, graph: usize, links: &[Link]) -> Result {
        let (nodes, mut seen) = (&self.get(graph)?.nodes, HashSet::new());
        let is_good = |link: &Link| nodes.contains(&link.node) && seen.insert(link.node);
        valid(links.iter().all(is_good))
    }

    /// Returns the new node.
    pub(crate) fn add(
        &mut self,
        graph: usize,
        action: Action,
        device: usize,
        after: &[Link],
    ) -> Result<usize> {
        self.check_links(graph, after)?;
        for link in after {
            action::check_edge(&self.nodes[&link.node].action, &action, link.data)?;
        }
        let handle = fresh_handle();
        for &inner in action.graphs() {
            self.get(inner)?.parent = Some(handle);
        }
        for link in after {
            self.node(link.node)?.before.push(Link {
                node: handle,
                ..*link
            });
        }
        self.get(graph)?.nodes.insert(handle);
        let node = Node {
            graph,
            device,
            action,
            after: after.to_vec(),
            before: Vec::new(),
            is_enabled: true,
        };
        self.nodes.insert(handle, node);
        Ok(handle)
    }

    pub(crate) fn connect(&mut self, graph: usize, from: Link, to: usize) -> Result {
        self.check_links(graph, &[from, Link::plain(to)])?;
        let (earlier, later) = (&self.nodes[&from.node], &self.nodes[&to]);
        valid(later.after.iter().all(|link| link.node != from.node))?;
        action::check_edge(&earlier.action, &later.action, from.data)?;
        self.node(to)?.after.push(from);
        self.node(from.node)?.before.push(Link { node: to, ..from });
        Ok(())
    }

    pub(crate) fn disconnect(&mut self, graph: usize, from: Link, to: usize) -> Result {
        let later = self.node(to)?;
        valid(later.graph == graph && later.after.iter().any(|link| link.node == from.node))?;
        later.after.retain(|link| link.node != from.node);
        self.node(from.node)?.before.retain(|link| link.node != to);
        Ok(())
    }

    pub(crate) fn remove_node(&mut self, handle: usize) -> Result {
        let node = self.nodes.remove(&handle).ok_or(Status::InvalidValue)?;
        self.get(node.graph)?.nodes.remove(&handle);
        for link in node.after.iter().chain(&node.before) {
            let other = self.node(link.node)?;
            other.after.retain(|link| link.node != handle);
            other.before.retain(|link| link.node != handle);
        }
        self.destroy_inner(&node.action);
        Ok(())
    }

    pub(crate) fn destroy(&mut self, handle: usize) {
        let graph = self.graphs.remove(&handle).unwrap_or_default();
        graph.conditions.into_keys().for_each(conditions::forget);
        for node in graph.nodes {
            if let Some(node) = self.nodes.remove(&node) {
                self.destroy_inner(&node.action);
            }
        }
    }

    fn destroy_inner(&mut self, action: &Action) {
        action
            .graphs()
            .iter()
            .for_each(|&inner| self.destroy(inner));
    }

    /// Gives a node other work of its kind.
    pub(crate) fn replace(&mut self, handle: usize, mut action: Action) -> Result {
        let old = &self.node(handle)?.action;
        valid(old.kind() == action.kind())?;
        if let (Action::Kernel(old), Action::Kernel(new)) = (old, &mut action) {
            new.attributes = old.attributes.clone();
            new.kernel.cooperative |= old.kernel.cooperative;
        }
        for &inner in action.graphs() {
            self.get(inner)?.parent = Some(handle);
        }
        let old = std::mem::replace(&mut self.node(handle)?.action, action);
        self.destroy_inner(&old);
        Ok(())
    }

    /// The nodes among `ends`, and all that come before one of them.
    pub(crate) fn leading_to(&self, mut ends: Vec<usize>) -> HashSet<usize> {
        let mut seen = HashSet::new();
        while let Some(handle) = ends.pop() {
            if let Some(node) = self.nodes.get(&handle).filter(|_| seen.insert(handle)) {
                ends.extend(node.after.iter().map(|link| link.node));
            }
        }
        seen
    }

    /// Whether `test` holds for a node of `graph`, or of a graph inside it.
    pub(crate) fn any(&self, graph: usize, test: &impl Fn(&Action) -> bool) -> bool {
        let nodes = self
            .graphs
            .get(&graph)
            .into_iter()
            .flat_map(|graph| &graph.nodes);
        let mut actions = nodes.map(|node| &self.nodes[node].action);
        actions.any(|action| {
            test(action) || action.graphs().iter().any(|&inner| self.any(inner, test))
        })
    }

    /// A copy of a graph, and of those inside it.
    pub(crate) fn clone_graph(&mut self, original: usize) -> Result<usize> {
        let graph = self.get(original)?;
        let handle = fresh_handle();
        let clones: HashMap<_, _> = graph
            .nodes
            .iter()
            .map(|&node| (node, fresh_handle()))
            .collect();
        let mut copy = Graph {
            nodes: clones.values().copied().collect(),
            parent: None,
            clones: HashMap::new(),
            conditions: graph.conditions.clone(),
            references: graph.references.clone(),
        };
        for (old, &new) in &clones {
            let mut node = self.nodes[old].clone();
            node.graph = handle;
            for link in node.after.iter_mut().chain(&mut node.before) {
                link.node = clones[&link.node];
            }
            for inner in node.action.graphs_mut() {
                *inner = self.clone_graph(*inner)?;
                let inner = self.get(*inner)?;
                inner.parent = Some(new);
                copy.clones.extend(&inner.clones);
            }
            self.nodes.insert(new, node);
        }
        copy.clones.extend(clones);
        self.graphs.insert(handle, copy);
        Ok(handle)
    }

    /// Each node after those that it depends on, and else as they were added. Fails for a cycle.
    fn in_order(&self, graph: usize) -> Result<Vec<usize>> {
        let all = &self.graphs.get(&graph).ok_or(Status::InvalidValue)?.nodes;
        let count = |&node| (node, self.nodes[&node].after.len());
        let mut awaited: HashMap<_, _> = all.iter().map(count).collect();
        let mut ready: BTreeSet<_> = all
            .iter()
            .copied()
            .filter(|node| awaited[node] == 0)
            .collect();
        let mut order = Vec::with_capacity(all.len());
        while let Some(node) = ready.pop_first() {
            order.push(node);
            for later in &self.nodes[&node].before {
                if *awaited
                    .entry(later.node)
                    .and_modify(|count| *count -= 1)
                    .or_default()
                    == 0
                {
                    ready.insert(later.node);
                }
            }
        }
        valid(order.len() == all.len()).map(|()| order)
    }
}
