//! Building and launching graphs.

use super::launch::Mode;
use super::put;
use super::streams::{HostFunction, host_call};
use crate::Cpu;
use crate::access::Pointer;
use crate::geometry::{Dim3, Geometry};
use crate::graph::Graph;
use crate::status::{Result, Status, require};
use crate::work::{Area, Work};

/// Those of `cudaGraphNodeType` that there can be.
#[derive(Clone, Copy)]
#[repr(u32)]
enum NodeType {
    Kernel,
    Copy,
    Fill,
    Host,
    Graph,
    Empty,
    EventRecord = 7,
}

/// The first four arguments of each `cudaGraphAdd...Node`.
struct NewNode {
    result: Pointer,
    graph: usize,
    /// The address of a list of `count` nodes.
    after: Pointer,
    count: usize,
}

/// The start of a `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode {
    kernel: usize,
    grid: Dim3,
    block: Dim3,
    dynamic_shared: u32,
    pointers: Pointer,
}

/// `cudaMemsetParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct FillNode {
    start: usize,
    pitch: usize,
    value: u32,
    element: u32,
    width: usize,
    height: usize,
}

/// `cudaHostNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct HostNode(HostFunction, usize);

impl Cpu {
    fn kernel_node(&self, parameters: Pointer) -> Result<Work> {
        let KernelNode {
            kernel,
            grid,
            block,
            dynamic_shared,
            pointers,
        } = parameters.read()?;
        let geometry = Geometry {
            grid,
            block,
            dynamic_shared: dynamic_shared as usize,
        };
        self.prepare(kernel, geometry, pointers, Mode::Plain)
    }

    fn fill_node(&self, parameters: Pointer) -> Result<Work> {
        let FillNode {
            start,
            pitch,
            value,
            element,
            width,
            height,
        } = parameters.read()?;
        require(matches!(element, 1 | 2 | 4), Status::InvalidValue)?;
        let width = width.saturating_mul(element as usize);
        let pitch = if height > 1 { pitch } else { width };
        self.fill(
            Area {
                start,
                pitch,
                width,
                height,
            },
            &value.to_le_bytes()[..element as usize],
        )
    }

    fn add_node(&self, new: NewNode, work: Work) -> Result {
        let (result, after) = (new.result.required()?, new.after.list(new.count)?);
        put(
            result,
            self.state().graphs.get(new.graph)?.add(work, after)?,
        )
    }

    fn add_edges(&self, graph: usize, from: Pointer, to: Pointer, count: usize) -> Result {
        let mut state = self.state();
        let nodes = &mut state.graphs.get(graph)?.nodes;
        for (from, to) in from
            .list::<usize>(count)?
            .into_iter()
            .zip(to.list::<usize>(count)?)
        {
            require(
                from != to && nodes.contains_key(&from),
                Status::InvalidValue,
            )?;
            nodes
                .get_mut(&to)
                .ok_or(Status::InvalidValue)?
                .after
                .push(from);
        }
        Ok(())
    }

    fn ordered(&self, graph: usize) -> Result<Work> {
        self.state().graphs.get(graph)?.in_order()
    }

    fn copy_graph(&self, result: Pointer, graph: usize) -> Result {
        let graphs = &mut self.state().graphs;
        let copy = graphs.get(graph)?.clone();
        put(result, graphs.insert(copy))
    }

    fn list_nodes(&self, graph: usize, list: Pointer, count: Pointer) -> Result {
        let nodes: Vec<_> = self
            .state()
            .graphs
            .get(graph)?
            .nodes
            .keys()
            .copied()
            .collect();
        if list.is_null() {
            return put(count, nodes.len());
        }
        let room: usize = count.read()?;
        let slots = list.span(room.saturating_mul(size_of::<usize>()))?;
        for index in 0..room {
            let node = nodes.get(index).copied().unwrap_or(0);
            slots.write(index * size_of::<usize>(), node);
        }
        put(count, nodes.len().min(room))
    }
}

fn node_type(work: &Work) -> NodeType {
    match work {
        Work::Kernel(_) => NodeType::Kernel,
        Work::Copy { .. } => NodeType::Copy,
        Work::Fill(..) => NodeType::Fill,
        Work::Call(_) => NodeType::Host,
        Work::Stamp(_) => NodeType::EventRecord,
        Work::Many(all) if all.is_empty() => NodeType::Empty,
        Work::Many(_) => NodeType::Graph,
    }
}

functions! {
    find, with_context, cpu;

    [cudaGraphCreate] (result: Pointer) => put(result, cpu.state().graphs.insert(Graph::default()));
    [cudaGraphDestroy, cudaGraphExecDestroy] (graph) => cpu.state().graphs.remove(graph).map(drop);
    [cudaGraphInstantiate, cudaGraphInstantiateWithFlags] (result: Pointer, graph) => cpu.ordered(graph).and_then(|_| cpu.copy_graph(result, graph));
    [cudaGraphLaunch] (graph, stream) => cpu.submit(stream, cpu.ordered(graph)?);
    [cudaGraphUpload] (graph) => cpu.ordered(graph).map(drop);
    [cudaGraphGetNodes] (graph, list: Pointer, count: Pointer) => cpu.list_nodes(graph, list, count);
    [cudaGraphNodeGetType] (node, result: Pointer) => put(result, node_type(&cpu.state().graphs.node(node)?.work));

    [cudaGraphAddEmptyNode] (result: Pointer, graph, after: Pointer, count)
        => cpu.add_node(NewNode { result, graph, after, count }, Work::Many(Vec::new()));
    [cudaGraphAddKernelNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.add_node(NewNode { result, graph, after, count }, cpu.kernel_node(parameters)?);
    [cudaGraphAddMemsetNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer)
        => cpu.add_node(NewNode { result, graph, after, count }, cpu.fill_node(parameters)?);
    [cudaGraphAddChildGraphNode] (result: Pointer, graph, after: Pointer, count, child)
        => cpu.add_node(NewNode { result, graph, after, count }, cpu.ordered(child)?);
    [cudaGraphAddMemcpyNode1D] (result: Pointer, graph, after: Pointer, count, to, from, size, direction: u32)
        => cpu.add_node(NewNode { result, graph, after, count }, cpu.copy(to, from, size, direction)?);
    [cudaGraphAddHostNode] (result: Pointer, graph, after: Pointer, count, parameters: Pointer) => {
        let HostNode(function, data) = parameters.read()?;
        cpu.add_node(NewNode { result, graph, after, count }, host_call(function, data)?)
    };
    // CUDA 13 put the edges' data before the count.
    [cudaGraphAddDependencies] (graph, from: Pointer, to: Pointer, old_count, count)
        => cpu.add_edges(graph, from, to, if cpu.target.toolkit.version().0 < 13 { old_count } else { count });

    [cudaGraphKernelNodeSetParams] (node, parameters: Pointer) => {
        let work = cpu.kernel_node(parameters)?;
        cpu.state().graphs.node(node).map(|node| node.work = work)
    };
    [cudaGraphExecKernelNodeSetParams] (graph, node, parameters: Pointer) => {
        let (work, mut state) = (cpu.kernel_node(parameters)?, cpu.state());
        state.graphs.get(graph)?.nodes.get_mut(&node).map(|node| node.work = work).ok_or(Status::InvalidValue)
    };
}
