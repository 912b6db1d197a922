//! Instances of graphs: making and updating them, and the work of a launch.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{Action, Graphs};
use crate::handles::fresh_handle;
use crate::status::{Result, Status, valid};
use crate::work::{Step, Work};

/// A `cudaGraphExec_t`.
pub(crate) struct Instance {
    /// Its own copy of the graph.
    pub(crate) graph: usize,
    pub(crate) original: usize,
    pub(crate) flags: u64,
}

/// A launch: its work, and what the runtime must know about that beforehand.
#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    /// Events that other work records.
    pub(crate) awaited: Vec<usize>,
    pub(crate) recorded: Vec<(usize, Arc<Mutex<Option<Instant>>>)>,
    /// In order, each address with whether it is allocated or freed.
    pub(crate) memory: Vec<(usize, bool)>,
}

/// A `cudaGraphExecUpdateResultInfo`: why an instance cannot become another graph.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Mismatch {
    pub(crate) result: u32,
    pub(crate) node: usize,
    pub(crate) dependency: usize,
}

/// The values of `cudaGraphExecUpdateResult`.
const TOPOLOGY_CHANGED: u32 = 2;
const TYPE_CHANGED: u32 = 3;
const PARAMETERS_CHANGED: u32 = 5;

impl Graphs {
    pub(crate) fn instance(&self, handle: usize) -> Result<&Instance> {
        self.instances.get(&handle).ok_or(Status::InvalidValue)
    }

    pub(crate) fn has_instance(&self, graph: usize) -> bool {
        self.instances
            .values()
            .any(|instance| instance.original == graph)
    }

    /// Gives a condition of `graph`, or of one around it, to a node.
    pub(crate) fn claim_condition(&mut self, graph: usize, handle: usize) -> Result {
        let graph = self.get(graph)?;
        if let Some(condition) = graph.conditions.get_mut(&handle) {
            return valid(!std::mem::replace(&mut condition.is_used, true));
        }
        let parent = graph.parent.ok_or(Status::InvalidValue)?;
        self.claim_condition(self.nodes[&parent].graph, handle)
    }

    /// Whether a condition of `graph`, or of one inside it, belongs to no node.
    pub(crate) fn has_unused_condition(&self, graph: usize) -> bool {
        let has_own = |graph: &usize| {
            self.graphs[graph]
                .conditions
                .values()
                .any(|one| !one.is_used)
        };
        has_own(&graph) || self.any(graph, &|action| action.graphs().iter().any(has_own))
    }

    pub(crate) fn has_cycle(&self, graph: usize) -> bool {
        let has_own = |graph: &usize| self.in_order(*graph).is_err();
        has_own(&graph) || self.any(graph, &|action| action.graphs().iter().any(has_own))
    }

    pub(crate) fn instantiate(&mut self, original: usize, flags: u64) -> Result<usize> {
        let (graph, handle) = (self.clone_graph(original)?, fresh_handle());
        self.instances.insert(
            handle,
            Instance {
                graph,
                original,
                flags,
            },
        );
        Ok(handle)
    }

    pub(crate) fn destroy_instance(&mut self, handle: usize) -> Result {
        let instance = self.instances.remove(&handle).ok_or(Status::InvalidValue)?;
        self.destroy(instance.graph);
        Ok(())
    }

    /// The instance's own copy of a node of the graph that it was made from.
    pub(crate) fn node_in(&self, instance: usize, node: usize) -> Result<usize> {
        let clones = &self.graphs[&self.instance(instance)?.graph].clones;
        clones.get(&node).copied().ok_or(Status::InvalidValue)
    }

    /// Pairs the nodes of `own` with those of `other`, in the order in which they would run.
    fn pair(&self, own: usize, other: usize) -> std::result::Result<Vec<(usize, usize)>, Mismatch> {
        let mismatch = |result, node, dependency| Mismatch {
            result,
            node,
            dependency,
        };
        let order = |graph| {
            self.in_order(graph)
                .or(Err(mismatch(TOPOLOGY_CHANGED, 0, 0)))
        };
        let (old, new) = (&order(own)?, &order(other)?);
        if old.len() != new.len() {
            return Err(mismatch(TOPOLOGY_CHANGED, 0, 0));
        }
        let mut pairs: Vec<_> = old.iter().copied().zip(new.iter().copied()).collect();
        let partner: HashMap<_, _> = pairs.iter().copied().collect();
        for (own, &handle) in old.iter().zip(new) {
            let (old, new) = (&self.nodes[own], &self.nodes[&handle]);
            if old.after.len() != new.after.len() {
                return Err(mismatch(TOPOLOGY_CHANGED, handle, 0));
            }
            let mut links = old.after.iter().zip(&new.after);
            if let Some((_, link)) = links.find(|(old, new)| partner[&old.node] != new.node) {
                return Err(mismatch(TOPOLOGY_CHANGED, handle, link.node));
            }
            if old.action.kind() != new.action.kind() {
                return Err(mismatch(TYPE_CHANGED, handle, 0));
            }
            if old.action.graphs().len() != new.action.graphs().len() {
                return Err(mismatch(PARAMETERS_CHANGED, handle, 0));
            }
            for (&own, &other) in old.action.graphs().iter().zip(new.action.graphs()) {
                pairs.extend(self.pair(own, other)?);
            }
        }
        Ok(pairs)
    }

    /// Gives the nodes of `own` the work of those of `other`, if `may_become` allows each change.
    pub(crate) fn update(
        &mut self,
        own: usize,
        other: usize,
        may_become: impl Fn(&Action, &Action) -> bool,
    ) -> std::result::Result<(), Mismatch> {
        let pairs = self.pair(own, other)?;
        let action = |node| &self.nodes[node].action;
        if let Some(&(_, node)) = pairs
            .iter()
            .find(|(old, new)| !may_become(action(old), action(new)))
        {
            return Err(Mismatch {
                result: PARAMETERS_CHANGED,
                node,
                dependency: 0,
            });
        }
        let mut graphs = vec![(own, other)];
        for (old, new) in pairs {
            let mut action = self.nodes[&new].action.clone();
            for (inner, &own) in action
                .graphs_mut()
                .iter_mut()
                .zip(self.nodes[&old].action.graphs())
            {
                graphs.push((own, std::mem::replace(inner, own)));
            }
            self.nodes
                .entry(old)
                .and_modify(|node| node.action = action);
        }
        for (own, other) in graphs {
            let other = &self.graphs[&other];
            let taken = (other.conditions.clone(), other.references.clone());
            self.graphs
                .entry(own)
                .and_modify(|own| (own.conditions, own.references) = taken);
        }
        Ok(())
    }

    pub(crate) fn schedule(&self, instance: usize, device: usize) -> Result<Schedule> {
        let mut launch = Schedule::default();
        let mut first = Vec::new();
        let work = self.work_of(self.instance(instance)?.graph, &mut launch, &mut first)?;
        for work in first.into_iter().chain([work]) {
            let after = launch.steps.len().checked_sub(1).into_iter().collect();
            launch.steps.push(Step {
                device,
                work,
                after,
            });
        }
        Ok(launch)
    }

    /// What must happen before any node runs is added to `first`.
    fn work_of(&self, handle: usize, launch: &mut Schedule, first: &mut Vec<Work>) -> Result<Work> {
        let graph = &self.graphs[&handle];
        let defaults = graph.conditions.iter();
        first
            .extend(defaults.filter_map(|(&handle, one)| Some(Work::Assign(handle, one.default?))));
        first.extend(
            graph
                .references
                .values()
                .map(|(object, _)| Work::Keep(object.clone())),
        );
        let order = self.in_order(handle)?;
        let index: HashMap<_, _> = order.iter().zip(0..).collect();
        let mut steps = Vec::with_capacity(order.len());
        for node in order.iter().map(|node| &self.nodes[node]) {
            let work = match &node.action {
                _ if !node.is_enabled => Work::Nothing,
                Action::Empty => Work::Nothing,
                Action::Kernel(node) => Work::Kernel(node.kernel.clone()),
                Action::Copy(copy, _) => Work::Copy(*copy),
                Action::Fill(area, element) => Work::Fill(*area, element.clone()),
                Action::Host(call) => Work::Call(*call),
                Action::Child(child) => self.work_of(*child, launch, first)?,
                Action::Wait(event) => {
                    launch.awaited.push(*event);
                    Work::Nothing
                }
                Action::Record(event) => {
                    let time = Arc::default();
                    launch.recorded.push((*event, Arc::clone(&time)));
                    Work::Stamp(time)
                }
                Action::Allocate(reservation) => {
                    launch.memory.push((reservation.start, true));
                    first.push(Work::Keep(reservation.clone()));
                    Work::Allocate(reservation.start)
                }
                Action::Free(start) => {
                    launch.memory.push((*start, false));
                    Work::Free(*start)
                }
                Action::Conditional(node) => {
                    let bodies = node
                        .bodies
                        .iter()
                        .map(|&body| self.work_of(body, launch, first));
                    Work::Conditional(node.kind, node.condition, bodies.collect::<Result<_>>()?)
                }
            };
            steps.push(Step {
                device: node.device,
                work,
                after: node.after.iter().map(|link| index[&link.node]).collect(),
            });
        }
        Ok(Work::Graph(steps))
    }
}
