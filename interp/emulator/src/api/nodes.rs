//! Adding nodes to graphs, and reading and changing their parameters, in graphs and in instances.

mod parameters;

use parameters::{FillParameters, HostParameters, KernelParameters};

use super::graphs::links;
use super::put;
use super::symbols::Part;
use crate::Cpu;
use crate::access::Pointer;
use crate::graph::{Action, Link};
use crate::status::{Result, Status, valid};
use crate::texture::Copy3d;

/// What a node is made for.
#[derive(Clone, Copy)]
enum Target {
    /// The first four arguments of each `cudaGraphAdd...Node`: where to put the node, its graph,
    /// and a list of so many nodes that it comes after.
    New(Pointer, usize, Pointer, usize),
    Node(usize),
    /// An instance's copy of a node.
    Instance(usize, usize),
}
use Target::{Instance, New, Node};

impl Cpu {
    fn give(&self, target: Target, action: Action) -> Result {
        match target {
            New(result, graph, after, count) => {
                self.add_node(result, graph, &links(after, Pointer::NULL, count)?, action)
            }
            Node(node) => {
                valid(!action.is_unique())?;
                self.objects().graphs.replace(node, action)
            }
            Instance(instance, node) => self.change_instance(instance, node, action),
        }
    }

    fn add_node(&self, result: Pointer, graph: usize, after: &[Link], action: Action) -> Result {
        let (result, objects) = (result.required()?, &mut *self.objects());
        put(result, objects.add_node(graph, action, self.number, after)?)
    }

    /// From a `cudaGraphNodeParams`.
    fn add_any(
        &self,
        result: Pointer,
        graph: usize,
        after: &[Link],
        parameters: Pointer,
    ) -> Result {
        result
            .required()
            .and(self.objects().graphs.check_links(graph, after))?;
        self.add_node(
            result,
            graph,
            after,
            self.any_action(parameters, Some(graph))?,
        )
    }

    /// Stores what `show` makes of a node, if that is of its kind.
    fn show<T: Copy>(
        &self,
        node: usize,
        result: Pointer,
        show: impl FnOnce(&mut Action) -> Option<T>,
    ) -> Result {
        put(
            result,
            show(&mut self.objects().graphs.node(node)?.action).ok_or(Status::InvalidValue)?,
        )
    }
}

functions! {
    table, with_context, cpu;

    [cudaGraphAddNode] (result: Pointer, graph, after: Pointer, data: Pointer, count, parameters: Pointer)
        => cpu.add_any(result, graph, &links(after, data, count)?, parameters);
    [cudaGraphAddNode_v1] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.add_any(result, graph, &links(after, Pointer::NULL, count)?, parameters);
    [cudaGraphNodeSetParams] (node, parameters: Pointer) => cpu.give(Node(node), cpu.any_action(parameters, None)?);
    [cudaGraphExecNodeSetParams] (instance, node, parameters: Pointer) => cpu.give(Instance(instance, node), cpu.any_action(parameters, None)?);
    [cudaGraphAddEmptyNode] (result: Pointer, graph, after: Pointer, count) => cpu.give(New(result, graph, after, count), Action::Empty);

    [cudaGraphAddKernelNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.give(New(result, graph, after, count), cpu.kernel_action(parameters)?);
    [cudaGraphKernelNodeSetParams] (node, parameters: Pointer) => cpu.give(Node(node), cpu.kernel_action(parameters)?);
    [cudaGraphExecKernelNodeSetParams] (instance, node, parameters: Pointer) => cpu.give(Instance(instance, node), cpu.kernel_action(parameters)?);
    [cudaGraphKernelNodeGetParams] (node, result: Pointer) => cpu.show(node, result, KernelParameters::of);

    [cudaGraphAddMemsetNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.give(New(result, graph, after, count), cpu.fill_action(parameters)?);
    [cudaGraphMemsetNodeSetParams] (node, parameters: Pointer) => cpu.give(Node(node), cpu.fill_action(parameters)?);
    [cudaGraphExecMemsetNodeSetParams] (instance, node, parameters: Pointer) => cpu.give(Instance(instance, node), cpu.fill_action(parameters)?);
    [cudaGraphMemsetNodeGetParams] (node, result: Pointer) => cpu.show(node, result, FillParameters::of);

    [cudaGraphAddMemcpyNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.give(New(result, graph, after, count), cpu.box_action(parameters)?);
    [cudaGraphMemcpyNodeSetParams] (node, parameters: Pointer) => cpu.give(Node(node), cpu.box_action(parameters)?);
    [cudaGraphExecMemcpyNodeSetParams] (instance, node, parameters: Pointer) => cpu.give(Instance(instance, node), cpu.box_action(parameters)?);
    [cudaGraphMemcpyNodeGetParams] (node, result: Pointer) => cpu.show::<Copy3d>(node, result, parameters::of_copy);
    [cudaGraphAddMemcpyNode1D] (result: Pointer, graph, after: Pointer, count, to, from, size, direction: u32)
        => cpu.give(New(result, graph, after, count), parameters::row(cpu.copy(to, from, size, direction))?);
    [cudaGraphMemcpyNodeSetParams1D] (node, to, from, size, direction: u32)
        => cpu.give(Node(node), parameters::row(cpu.copy(to, from, size, direction))?);
    [cudaGraphExecMemcpyNodeSetParams1D] (instance, node, to, from, size, direction: u32)
        => cpu.give(Instance(instance, node), parameters::row(cpu.copy(to, from, size, direction))?);
    [cudaGraphAddMemcpyNodeToSymbol] (result: Pointer, graph, after: Pointer, count, symbol, from, size, offset, direction: u32)
        => cpu.give(New(result, graph, after, count), parameters::row(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction))?);
    [cudaGraphMemcpyNodeSetParamsToSymbol] (node, symbol, from, size, offset, direction: u32)
        => cpu.give(Node(node), parameters::row(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction))?);
    [cudaGraphExecMemcpyNodeSetParamsToSymbol] (instance, node, symbol, from, size, offset, direction: u32)
        => cpu.give(Instance(instance, node), parameters::row(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction))?);
    [cudaGraphAddMemcpyNodeFromSymbol] (result: Pointer, graph, after: Pointer, count, to, symbol, size, offset, direction: u32)
        => cpu.give(New(result, graph, after, count), parameters::row(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction))?);
    [cudaGraphMemcpyNodeSetParamsFromSymbol] (node, to, symbol, size, offset, direction: u32)
        => cpu.give(Node(node), parameters::row(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction))?);
    [cudaGraphExecMemcpyNodeSetParamsFromSymbol] (instance, node, to, symbol, size, offset, direction: u32)
        => cpu.give(Instance(instance, node), parameters::row(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction))?);

    [cudaGraphAddHostNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.give(New(result, graph, after, count), parameters::host_action(parameters)?);
    [cudaGraphHostNodeSetParams] (node, parameters: Pointer) => cpu.give(Node(node), parameters::host_action(parameters)?);
    [cudaGraphExecHostNodeSetParams] (instance, node, parameters: Pointer) => cpu.give(Instance(instance, node), parameters::host_action(parameters)?);
    [cudaGraphHostNodeGetParams] (node, result: Pointer) => cpu.show(node, result, HostParameters::of);

    [cudaGraphAddChildGraphNode] (result: Pointer, graph, after: Pointer, count, child)
        => cpu.give(New(result, graph, after, count), cpu.child_action(child, false)?);
    [cudaGraphExecChildGraphNodeSetParams] (instance, node, child) => cpu.give(Instance(instance, node), cpu.child_action(child, false)?);
    [cudaGraphChildGraphNodeGetGraph] (node, result: Pointer)
        => cpu.show(node, result, |action| if let Action::Child(graph) = *action { Some(graph) } else { None });

    [cudaGraphAddEventRecordNode] (result: Pointer, graph, after: Pointer, count, event)
        => cpu.give(New(result, graph, after, count), Action::Record(cpu.known_event(event)?));
    [cudaGraphEventRecordNodeSetEvent] (node, event) => cpu.give(Node(node), Action::Record(cpu.known_event(event)?));
    [cudaGraphExecEventRecordNodeSetEvent] (instance, node, event) => cpu.give(Instance(instance, node), Action::Record(cpu.known_event(event)?));
    [cudaGraphEventRecordNodeGetEvent] (node, result: Pointer)
        => cpu.show(node, result, |action| if let Action::Record(event) = *action { Some(event) } else { None });
    [cudaGraphAddEventWaitNode] (result: Pointer, graph, after: Pointer, count, event)
        => cpu.give(New(result, graph, after, count), Action::Wait(cpu.known_event(event)?));
    [cudaGraphEventWaitNodeSetEvent] (node, event) => cpu.give(Node(node), Action::Wait(cpu.known_event(event)?));
    [cudaGraphExecEventWaitNodeSetEvent] (instance, node, event) => cpu.give(Instance(instance, node), Action::Wait(cpu.known_event(event)?));
    [cudaGraphEventWaitNodeGetEvent] (node, result: Pointer)
        => cpu.show(node, result, |action| if let Action::Wait(event) = *action { Some(event) } else { None });

    [cudaGraphAddMemAllocNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.give(New(result, graph, after, count), cpu.allocation_action(parameters)?);
    [cudaGraphMemAllocNodeGetParams] (node, result: Pointer) => cpu.show(node, result, super::pools::AllocationParameters::of);
    [cudaGraphAddMemFreeNode] (result: Pointer, graph, after: Pointer, count, start) => cpu.give(New(result, graph, after, count), Action::Free(start));
    [cudaGraphMemFreeNodeGetParams] (node, result: Pointer)
        => cpu.show(node, result, |action| if let Action::Free(start) = *action { Some(start) } else { None });
}
