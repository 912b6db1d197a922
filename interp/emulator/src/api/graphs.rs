//! The structure of graphs, and the user objects that they keep alive.

use std::sync::Arc;

use super::streams::{HostFunction, host_call};
use super::{put, put_list};
use crate::Cpu;
use crate::access::Pointer;
use crate::graph::{Action, Condition, Graphs, Link, References, UserObject};
use crate::handles::fresh_handle;
use crate::status::{Result, Status, require, valid};

/// Some nodes, each with the data of an edge if there is a list of that.
pub(super) fn links(nodes: Pointer, data: Pointer, count: usize) -> Result<Vec<Link>> {
    let data = data
        .list(count)
        .unwrap_or_default()
        .into_iter()
        .chain(std::iter::repeat(0));
    let both = nodes.list(count)?.into_iter().zip(data);
    Ok(both.map(|(node, data)| Link { node, data }).collect())
}

/// Gives the number of `links`, or as many of them as `count` says that there is room for.
fn show(links: &[Link], nodes: Pointer, data: Pointer, count: Pointer) -> Result {
    if nodes.is_null() {
        return put(count, links.len());
    }
    let room: usize = count.read()?;
    valid(room > 0)?;
    let is_lossy = data.is_null() && links.iter().any(|link| link.data != 0);
    require(!is_lossy, Status::LossyQuery)?;
    put_list(nodes, room, links.iter().map(|link| link.node), 0)?;
    put_list(data, room, links.iter().map(|link| link.data), 0).or(Ok(()))?;
    put(count, links.len().min(room))
}

/// A count of references.
fn positive(count: u32) -> Result<u64> {
    valid(count > 0).map(|()| count.into())
}

fn release(references: &mut References, object: usize, count: u64) -> Result {
    let (_, held) = references.get_mut(&object).ok_or(Status::InvalidValue)?;
    *held = held.checked_sub(count).ok_or(Status::InvalidValue)?;
    if *held == 0 {
        references.remove(&object);
    }
    Ok(())
}

impl Graphs {
    /// Fails for a graph whose nodes and edges must stay, since its memory depends on them.
    fn check_removable(&self, graph: usize) -> Result {
        require(
            !self.any(graph, &Action::is_about_memory),
            Status::NotSupported,
        )
    }

    pub(super) fn clone_for_script(&mut self, graph: usize) -> Result<usize> {
        require(!self.any(graph, &Action::is_unique), Status::NotSupported)?;
        self.clone_graph(graph)
    }
}

impl Cpu {
    fn list_nodes(&self, graph: usize, roots_only: bool, list: Pointer, count: Pointer) -> Result {
        let graphs = &mut self.objects().graphs;
        let mut nodes: Vec<_> = graphs
            .get(graph)?
            .nodes
            .iter()
            .copied()
            .map(Link::plain)
            .collect();
        nodes.retain(|link| {
            !roots_only
                || graphs
                    .node(link.node)
                    .is_ok_and(|node| node.after.is_empty())
        });
        show(&nodes, list, Pointer::NULL, count)
    }

    fn list_edges(&self, graph: usize, [from, to, data, count]: [Pointer; 4]) -> Result {
        let graphs = &mut self.objects().graphs;
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for node in graphs.get(graph)?.nodes.clone() {
            for link in &graphs.node(node)?.before {
                starts.push(Link { node, ..*link });
                ends.push(link.node);
            }
        }
        valid(from.is_null() == to.is_null())?;
        put_list(to, count.read()?, ends, 0).or(Ok(()))?;
        show(&starts, from, data, count)
    }

    fn change_edges(
        &self,
        graph: usize,
        [from, to, data]: [Pointer; 3],
        count: usize,
        adds: bool,
    ) -> Result {
        let graphs = &mut self.objects().graphs;
        graphs.get(graph)?;
        if !adds {
            graphs.check_removable(graph)?;
        }
        let change = if adds {
            Graphs::connect
        } else {
            Graphs::disconnect
        };
        let mut edges = links(from, data, count)?.into_iter().zip(to.list(count)?);
        edges.try_for_each(|(from, to)| change(graphs, graph, from, to))
    }

    fn destroy_graph(&self, graph: usize) -> Result {
        let objects = &mut *self.objects();
        valid(objects.graphs.get(graph)?.parent.is_none())?;
        require(!objects.captures.contains_key(&graph), Status::IllegalState)?;
        objects.graphs.destroy(graph);
        Ok(())
    }

    /// The flag says that the references are moved from the script, and not added.
    fn retain_in_graph(&self, graph: usize, object: usize, count: u64, flags: u32) -> Result {
        valid(flags <= 1)?;
        let graphs = &mut self.objects().graphs;
        graphs.get(graph)?;
        let shared = graphs.user_object(object)?;
        if flags == 1 {
            release(&mut graphs.references, object, count)?;
        }
        graphs
            .get(graph)?
            .references
            .entry(object)
            .or_insert((shared, 0))
            .1 += count;
        Ok(())
    }
}

functions! {
    creation, without_context, cpu;

    [cudaGraphCreate] (result: Pointer, flags: u32) => valid(flags == 0).and_then(|()| put(result.required()?, cpu.objects().graphs.create()));
}

functions! {
    table, with_context, cpu;

    [cudaGraphDestroy] (graph) => cpu.destroy_graph(graph);
    [cudaGraphClone] (result: Pointer, graph) => put(result.required()?, cpu.objects().graphs.clone_for_script(graph)?);
    [cudaGraphNodeFindInClone] (result: Pointer, node, clone) => put(result, *cpu.objects().graphs.get(clone)?.clones.get(&node).ok_or(Status::InvalidValue)?);
    [cudaGraphConditionalHandleCreate] (result: Pointer, graph, default: u32, flags: u32) => {
        valid(flags <= 1 && !result.is_null())?;
        let (handle, default) = (fresh_handle(), (flags == 1).then_some(default));
        cpu.objects().graphs.get(graph)?.conditions.insert(handle, Condition { default, is_used: false });
        put(result, handle)
    };

    [cudaGraphGetNodes] (graph, list: Pointer, count: Pointer) => cpu.list_nodes(graph, false, list, count);
    [cudaGraphGetRootNodes] (graph, list: Pointer, count: Pointer) => cpu.list_nodes(graph, true, list, count);
    [cudaGraphNodeGetType] (node, result: Pointer) => put(result, cpu.objects().graphs.node(node)?.action.kind());
    [cudaGraphDestroyNode] (node) => {
        let graphs = &mut cpu.objects().graphs;
        let graph = graphs.node(node)?.graph;
        graphs.check_removable(graph).and_then(|()| graphs.remove_node(node))
    };

    [cudaGraphGetEdges] (graph, from: Pointer, to: Pointer, data: Pointer, count: Pointer) => cpu.list_edges(graph, [from, to, data, count]);
    [cudaGraphGetEdges_v1] (graph, from: Pointer, to: Pointer, count: Pointer) => cpu.list_edges(graph, [from, to, Pointer::NULL, count]);
    [cudaGraphNodeGetDependencies] (node, list: Pointer, data: Pointer, count: Pointer) => show(&cpu.objects().graphs.node(node)?.after, list, data, count);
    [cudaGraphNodeGetDependencies_v1] (node, list: Pointer, count: Pointer) => show(&cpu.objects().graphs.node(node)?.after, list, Pointer::NULL, count);
    [cudaGraphNodeGetDependentNodes] (node, list: Pointer, data: Pointer, count: Pointer) => show(&cpu.objects().graphs.node(node)?.before, list, data, count);
    [cudaGraphNodeGetDependentNodes_v1] (node, list: Pointer, count: Pointer) => show(&cpu.objects().graphs.node(node)?.before, list, Pointer::NULL, count);
    [cudaGraphAddDependencies] (graph, from: Pointer, to: Pointer, data: Pointer, count) => cpu.change_edges(graph, [from, to, data], count, true);
    [cudaGraphAddDependencies_v1] (graph, from: Pointer, to: Pointer, count) => cpu.change_edges(graph, [from, to, Pointer::NULL], count, true);
    [cudaGraphRemoveDependencies] (graph, from: Pointer, to: Pointer, data: Pointer, count) => cpu.change_edges(graph, [from, to, data], count, false);
    [cudaGraphRemoveDependencies_v1] (graph, from: Pointer, to: Pointer, count) => cpu.change_edges(graph, [from, to, Pointer::NULL], count, false);

    [cudaUserObjectCreate] (result: Pointer, data, destroy: HostFunction, count: u32, flags: u32) => {
        valid(flags == 1 && !result.is_null())?;
        let count = positive(count)?;
        put(result, cpu.objects().graphs.add_user_object(Arc::new(UserObject(host_call(destroy, data)?)), count))
    };
    [cudaUserObjectRetain] (object, count: u32) => {
        let (count, graphs) = (positive(count)?, &mut cpu.objects().graphs);
        let shared = graphs.user_object(object)?;
        graphs.references.entry(object).or_insert((shared, 0)).1 += count;
        Ok(())
    };
    [cudaUserObjectRelease] (object, count: u32) => release(&mut cpu.objects().graphs.references, object, positive(count)?);
    [cudaGraphRetainUserObject] (graph, object, count: u32, flags: u32) => cpu.retain_in_graph(graph, object, positive(count)?, flags);
    [cudaGraphReleaseUserObject] (graph, object, count: u32) => release(&mut cpu.objects().graphs.get(graph)?.references, object, positive(count)?);
}
