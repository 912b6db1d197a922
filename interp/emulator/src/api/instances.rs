//! Instantiating, updating and launching graphs.

use super::{offer, put};
use crate::access::Pointer;
use crate::area::Area;
use crate::graph::{Action, Graphs};
use crate::status::{Result, Status, require, valid};
use crate::work::Work;
use crate::{Cpu, unpoisoned};

/// The values of `cudaGraphInstantiateFlags`.
const AUTO_FREE: u64 = 1;
const UPLOAD: u64 = 2;
const DEVICE_LAUNCH: u64 = 4;
const ALL_FLAGS: u64 = 0b1111;

/// `cudaGraphInstantiateResult`.
#[derive(Clone, Copy)]
#[repr(u32)]
enum Verdict {
    Success,
    Error,
    InvalidStructure,
    OperationNotSupported,
    UnusedCondition = 5,
}

/// `cudaGraphInstantiateParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Parameters {
    flags: u64,
    stream: usize,
    node: usize,
    verdict: u32,
}

impl Graphs {
    /// Whether the body of some conditional node has a node that the device cannot start.
    fn has_host_work_in_a_body(&self, graph: usize) -> bool {
        let needs_host = |action: &Action| {
            action.is_about_memory()
                || matches!(
                    action,
                    Action::Host(_) | Action::Wait(_) | Action::Record(_)
                )
        };
        self.any(graph, &|action| match action {
            Action::Conditional(node) => {
                node.bodies.iter().any(|&body| self.any(body, &needs_host))
            }
            _ => false,
        })
    }
}

impl Cpu {
    fn instantiate(
        &self,
        graph: usize,
        flags: u64,
    ) -> std::result::Result<usize, (Status, Verdict)> {
        let error = |status| (status, Verdict::Error);
        let invalid = |verdict| Err((Status::InvalidValue, verdict));
        valid(flags & !ALL_FLAGS == 0 && !flags & (AUTO_FREE | DEVICE_LAUNCH) != 0)
            .map_err(error)?;
        let objects = &mut *self.objects();
        objects.forbid_unsafe_call().map_err(error)?;
        let graphs = &mut objects.graphs;
        let is_inner = graphs.get(graph).map_err(error)?.parent.is_some();
        let is_unique = graphs.any(graph, &Action::is_unique);
        require(
            !(is_unique && (is_inner || graphs.has_instance(graph))),
            Status::NotSupported,
        )
        .map_err(error)?;
        if graphs.has_cycle(graph) {
            return invalid(Verdict::InvalidStructure);
        } else if graphs.has_unused_condition(graph) {
            return invalid(Verdict::UnusedCondition);
        } else if graphs.has_host_work_in_a_body(graph) {
            return invalid(Verdict::OperationNotSupported);
        }
        graphs
            .instantiate(graph, flags & (AUTO_FREE | DEVICE_LAUNCH))
            .map_err(error)
    }

    /// Whether an instance's node can be given other work of its kind.
    fn may_become(&self, old: &Action, new: &Action) -> bool {
        let memory = unpoisoned(self.memory.read());
        let home = |area: &Area| {
            let found = memory
                .near(area.start)
                .filter(|found| found.kind.is_hidden());
            found.map(|found| found.device)
        };
        match (old, new) {
            (Action::Copy(old, _), Action::Copy(new, _)) => {
                let same_shape = old.to.is_row() == new.to.is_row();
                same_shape && home(&old.to) == home(&new.to) && home(&old.from) == home(&new.from)
            }
            (Action::Fill(old, _), Action::Fill(new, _)) => {
                let same_shape = old.height == new.height
                    && (old.is_row() || (old.width, old.pitch) == (new.width, new.pitch));
                same_shape && home(old) == home(new)
            }
            (Action::Conditional(old), Action::Conditional(new)) => old.kind == new.kind,
            _ => true,
        }
    }

    pub(super) fn change_instance(&self, instance: usize, node: usize, action: Action) -> Result {
        let graphs = &mut self.objects().graphs;
        let node = graphs.node_in(instance, node)?;
        match (&graphs.node(node)?.action, &action) {
            (&Action::Child(own), &Action::Child(other)) => {
                let outcome = graphs.update(own, other, |old, new| self.may_become(old, new));
                graphs.destroy(other);
                outcome.or(Err(Status::GraphExecUpdateFailure))
            }
            (old, new) => {
                valid(self.may_become(old, new)).and_then(|()| graphs.replace(node, action))
            }
        }
    }

    fn update(&self, instance: usize, graph: usize, result: Pointer) -> Result {
        let graphs = &mut self.objects().graphs;
        graphs.get(graph)?;
        let own = graphs.instance(instance)?.graph;
        let outcome = graphs.update(own, graph, |old, new| self.may_become(old, new));
        offer(result, outcome.err().unwrap_or_default())?;
        outcome.or(Err(Status::GraphExecUpdateFailure))
    }

    /// Calls `work` with the switch of an instance's node.
    fn with_switch(
        &self,
        instance: usize,
        node: usize,
        work: impl FnOnce(&mut bool) -> Result,
    ) -> Result {
        let graphs = &mut self.objects().graphs;
        let node = graphs.node(graphs.node_in(instance, node)?)?;
        valid(matches!(
            node.action,
            Action::Kernel(_) | Action::Copy(..) | Action::Fill(..)
        ))?;
        work(&mut node.is_enabled)
    }

    fn launch_graph(&self, instance: usize, stream: usize) -> Result {
        let mut objects = self.objects();
        let launch = objects.graphs.schedule(instance, self.number)?;
        objects.forbid_capture_of(stream)?;
        objects.forbid_implicit_wait(stream)?;
        let frees_first = objects.graphs.instance(instance)?.flags & AUTO_FREE != 0;
        objects.pools.launch(&launch.memory, frees_first)?;
        // An event under its own handle keeps an instance's launches in order.
        objects.streams.events.entry(instance).or_default();
        for event in launch.awaited.into_iter().chain([instance]) {
            objects.streams.follow(stream, event)?;
        }
        drop(objects);
        self.submit(stream, Work::Graph(launch.steps))?;
        let mut recorded = launch
            .recorded
            .into_iter()
            .chain([(instance, Default::default())]);
        recorded.try_for_each(|(event, time)| self.objects().streams.mark(event, stream, time))
    }
}

functions! {
    table, with_context, cpu;

    [cudaGraphInstantiate, cudaGraphInstantiateWithFlags] (result: Pointer, graph, flags: u64) => {
        valid(flags & UPLOAD == 0 && !result.is_null())?;
        put(result, cpu.instantiate(graph, flags).map_err(|(status, _)| status)?)
    };
    [cudaGraphInstantiateWithParams] (result: Pointer, graph, parameters: Pointer) => {
        let (result, given) = (result.required()?, parameters.read::<Parameters>()?);
        let outcome = cpu.instantiate(graph, given.flags);
        let verdict = outcome.err().map_or(Verdict::Success, |(_, verdict)| verdict);
        put(parameters, Parameters { node: 0, verdict: verdict as u32, ..given })?;
        put(result, outcome.map_err(|(status, _)| status)?)
    };
    [cudaGraphExecDestroy] (instance) => {
        let mut objects = cpu.objects();
        objects.graphs.destroy_instance(instance).map(|()| _ = objects.streams.events.remove(&instance))
    };
    [cudaGraphExecGetFlags] (instance, result: Pointer) => put(result, cpu.objects().graphs.instance(instance)?.flags);
    [cudaGraphExecUpdate] (instance, graph, result: Pointer) => cpu.update(instance, graph, result);
    [cudaGraphNodeGetEnabled] (instance, node, result: Pointer) => cpu.with_switch(instance, node, |is_enabled| put(result, u32::from(*is_enabled)));
    [cudaGraphNodeSetEnabled] (instance, node, value: u32) => cpu.with_switch(instance, node, |is_enabled| {
        *is_enabled = value != 0;
        Ok(())
    });
    [cudaGraphUpload] (instance, stream) => {
        let mut objects = cpu.objects();
        objects.graphs.instance(instance).map(drop).and_then(|()| objects.forbid_capture_of(stream))
    };
    [cudaGraphLaunch] (instance, stream) => cpu.launch_graph(instance, stream);
}
