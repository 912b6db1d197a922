//! Capturing, building and launching graphs.

use super::streams::{HostFunction, host_call};
use super::{given, offer, put};
use crate::device::cpu::Cpu;
use crate::device::cpu::geometry::{Dim3, Geometry};
use crate::device::cpu::graph::Graph;
use crate::device::cpu::pages::Real;
use crate::device::cpu::status::{Result, Status, require};
use crate::device::cpu::work::{Area, Work};

const LEGACY_STREAM: usize = 1;

/// The start of a `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode {
    kernel: usize,
    grid: Dim3,
    block: Dim3,
    dynamic_shared: u32,
    pointers: usize,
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

fn handles(list: usize, count: usize) -> Result<Vec<usize>> {
    require(list != 0 || count == 0, Status::InvalidValue).map(|()| Real(list).list(count))
}

impl Cpu {
    fn begin_capture(&self, stream: usize) -> Result {
        require(stream > LEGACY_STREAM, Status::StreamCaptureUnsupported)?;
        let state = &mut *self.state();
        let stream = state.streams.stream(stream)?;
        require(stream.capture.is_none(), Status::IllegalState)?;
        stream.capture = Some(state.graphs.insert(Graph::default()));
        Ok(())
    }

    fn end_capture(&self, stream: usize, result: usize) -> Result {
        let state = &mut *self.state();
        let graph = state
            .streams
            .stream(stream)?
            .capture
            .ok_or(Status::IllegalState)?;
        let streams = state
            .streams
            .streams
            .values_mut()
            .map(|stream| &mut stream.capture);
        let events = state
            .streams
            .events
            .values_mut()
            .map(|event| &mut event.capture);
        streams
            .chain(events)
            .for_each(|capture| _ = capture.take_if(|&mut own| own == graph));
        if state.graphs.get(graph)?.invalid {
            state.graphs.remove(graph)?;
            return offer(result, 0usize).and(Err(Status::StreamCaptureInvalidated));
        }
        offer(result, graph)
    }

    /// A `cudaStreamCaptureStatus`.
    fn capture_status(&self, stream: usize) -> Result<u32> {
        let state = &mut *self.state();
        match state.streams.stream(stream)?.capture {
            Some(graph) => Ok(1 + u32::from(state.graphs.get(graph)?.invalid)),
            None => Ok(0),
        }
    }

    fn kernel_node(&self, parameters: usize) -> Result<Work> {
        let KernelNode {
            kernel,
            grid,
            block,
            dynamic_shared,
            pointers,
        } = given(parameters)?.read();
        let geometry = Geometry {
            grid,
            block,
            dynamic_shared: dynamic_shared as usize,
        };
        self.prepare(kernel, geometry, pointers, false)
    }

    fn fill_node(&self, parameters: usize) -> Result<Work> {
        let FillNode {
            start,
            pitch,
            value,
            element,
            width,
            height,
        } = given(parameters)?.read();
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

    /// The first four arguments of each `cudaGraphAdd...Node`.
    fn add_node(&self, [result, graph, after, count]: [usize; 4], work: Work) -> Result {
        let (result, after) = (given(result)?, handles(after, count)?);
        self.state()
            .graphs
            .get(graph)?
            .add(work, after)
            .map(|node| result.write(node))
    }

    fn add_edges(&self, graph: usize, from: usize, to: usize, count: usize) -> Result {
        let mut state = self.state();
        let nodes = &mut state.graphs.get(graph)?.nodes;
        for (from, to) in handles(from, count)?.into_iter().zip(handles(to, count)?) {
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

    fn copy_graph(&self, result: usize, graph: usize) -> Result {
        let graphs = &mut self.state().graphs;
        let copy = graphs.get(graph)?.clone();
        put(result, graphs.insert(copy))
    }

    fn list_nodes(&self, graph: usize, list: usize, count: usize) -> Result {
        let nodes: Vec<_> = self
            .state()
            .graphs
            .get(graph)?
            .nodes
            .keys()
            .copied()
            .collect();
        let room = if list == 0 { 0 } else { given(count)?.read() };
        for index in 0..room {
            put(
                list + index * size_of::<usize>(),
                nodes.get(index).copied().unwrap_or(0),
            )?;
        }
        put(
            count,
            if list == 0 {
                nodes.len()
            } else {
                nodes.len().min(room)
            },
        )
    }
}

/// A `cudaGraphNodeType`.
fn node_type(work: &Work) -> u32 {
    match work {
        Work::Kernel(_) => 0,
        Work::Copy { .. } => 1,
        Work::Fill(..) => 2,
        Work::Call(_) => 3,
        Work::Stamp(_) => 7,
        Work::Many(all) => 4 + u32::from(all.is_empty()),
    }
}

functions! {
    find, with_context, cpu;

    [cudaStreamBeginCapture] (stream) => cpu.begin_capture(stream);
    [cudaStreamEndCapture] (stream, result) => cpu.end_capture(stream, result);
    [cudaStreamIsCapturing] (stream, result) => put(result, cpu.capture_status(stream)?);

    [cudaGraphCreate] (result) => put(result, cpu.state().graphs.insert(Graph::default()));
    [cudaGraphDestroy, cudaGraphExecDestroy] (graph) => cpu.state().graphs.remove(graph).map(drop);
    [cudaGraphInstantiate, cudaGraphInstantiateWithFlags] (result, graph) => cpu.ordered(graph).and_then(|_| cpu.copy_graph(result, graph));
    [cudaGraphLaunch] (graph, stream) => cpu.submit(stream, cpu.ordered(graph)?);
    [cudaGraphUpload] (graph) => cpu.ordered(graph).map(drop);
    [cudaGraphGetNodes] (graph, list, count) => cpu.list_nodes(graph, list, count);
    [cudaGraphNodeGetType] (node, result) => put(result, node_type(&cpu.state().graphs.node(node)?.work));

    [cudaGraphAddEmptyNode] (a, b, c, d) => cpu.add_node([a, b, c, d], Work::Many(Vec::new()));
    [cudaGraphAddKernelNode] (a, b, c, d, parameters) => cpu.add_node([a, b, c, d], cpu.kernel_node(parameters)?);
    [cudaGraphAddMemsetNode] (a, b, c, d, parameters) => cpu.add_node([a, b, c, d], cpu.fill_node(parameters)?);
    [cudaGraphAddChildGraphNode] (a, b, c, d, child) => cpu.add_node([a, b, c, d], cpu.ordered(child)?);
    [cudaGraphAddMemcpyNode1D] (a, b, c, d, to, from, size, direction: u32)
        => cpu.add_node([a, b, c, d], cpu.copy(to, from, size, direction)?);
    [cudaGraphAddHostNode] (a, b, c, d, parameters) => {
        let HostNode(function, data) = given(parameters)?.read();
        cpu.add_node([a, b, c, d], host_call(function, data)?)
    };
    // CUDA 13 put the edges' data before the count.
    [cudaGraphAddDependencies] (graph, from, to, old_count, count)
        => cpu.add_edges(graph, from, to, if cpu.target.toolkit.version().0 < 13 { old_count } else { count });

    [cudaGraphKernelNodeSetParams] (node, parameters) => {
        let work = cpu.kernel_node(parameters)?;
        cpu.state().graphs.node(node).map(|node| node.work = work)
    };
    [cudaGraphExecKernelNodeSetParams] (graph, node, parameters) => {
        let (work, mut state) = (cpu.kernel_node(parameters)?, cpu.state());
        state.graphs.get(graph)?.nodes.get_mut(&node).map(|node| node.work = work).ok_or(Status::InvalidValue)
    };
}
