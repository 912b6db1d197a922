//! The attributes of streams and of kernels' nodes. They tune a GPU, and here are only read back.

use super::put;
use crate::Cpu;
use crate::access::Pointer;
use crate::graph::{Action, Attributes, KernelNode};
use crate::properties::MAX_WINDOW;
use crate::status::{Result, Status, valid};

pub(super) const HIGHEST_PRIORITY: i32 = -5;

/// The values of `cudaLaunchAttributeID`.
const WINDOW: u32 = 1;
const COOPERATIVE: u32 = 2;
const WAITING: u32 = 3;
const CLUSTER_SIZE: u32 = 4;
const CLUSTER_POLICY: u32 = 5;
const PRIORITY: u32 = 8;
const DOMAIN_MAP: u32 = 9;
const DOMAIN: u32 = 10;
const CARVEOUT: u32 = 14;

const OF_STREAMS: &[u32] = &[WINDOW, WAITING, PRIORITY, DOMAIN_MAP, DOMAIN];
const OF_NODES: &[u32] = &[
    WINDOW,
    COOPERATIVE,
    CLUSTER_SIZE,
    CLUSTER_POLICY,
    PRIORITY,
    DOMAIN_MAP,
    DOMAIN,
    CARVEOUT,
];

type Value = [u32; 16];

fn number(value: u32) -> Value {
    std::array::from_fn(|index| if index == 0 { value } else { 0 })
}

fn get(attributes: &Attributes, id: u32, known: &[u32]) -> Result<Value> {
    valid(known.contains(&id))?;
    Ok(attributes.get(&id).copied().unwrap_or(number(match id {
        WAITING => u32::MAX,
        DOMAIN_MAP => 0x100,
        _ => 0,
    })))
}

fn set(attributes: &mut Attributes, id: u32, known: &[u32], mut value: Value) -> Result {
    const PERSISTING: u32 = 2;
    valid(known.contains(&id))?;
    match (id, value) {
        (WINDOW, [_, _, size, high, ratio, hit, miss, ..]) => {
            valid(
                high == 0
                    && size as usize <= MAX_WINDOW
                    && (0.0..=1.0).contains(&f32::from_bits(ratio)),
            )?;
            valid(hit <= PERSISTING && miss < PERSISTING)?
        }
        (WAITING, [policy, ..]) => valid((1..=4).contains(&policy))?,
        (DOMAIN, [domain, ..]) => valid(domain <= 1)?,
        (PRIORITY, [priority, ..]) => {
            value = number((priority as i32).clamp(HIGHEST_PRIORITY, 0) as u32)
        }
        _ => {}
    }
    attributes.insert(id, value);
    Ok(())
}

pub(super) fn with_priority(priority: i32) -> Result<Attributes> {
    let mut attributes = Attributes::new();
    set(
        &mut attributes,
        PRIORITY,
        OF_STREAMS,
        number(priority as u32),
    )
    .map(|()| attributes)
}

impl Cpu {
    fn with_kernel_node<T>(
        &self,
        node: usize,
        work: impl FnOnce(&mut KernelNode) -> Result<T>,
    ) -> Result<T> {
        match &mut self.objects().graphs.node(node)?.action {
            Action::Kernel(node) => work(node),
            _ => Err(Status::InvalidValue),
        }
    }
}

functions! {
    table, with_context, cpu;

    [cudaStreamGetPriority] (stream, result: Pointer) => put(result, get(&cpu.objects().streams.stream(stream)?.attributes, PRIORITY, OF_STREAMS)?[0]);
    [cudaStreamGetAttribute] (stream, id: u32, result: Pointer) => put(result, get(&cpu.objects().streams.stream(stream)?.attributes, id, OF_STREAMS)?);
    [cudaStreamSetAttribute] (stream, id: u32, value: Pointer) => set(&mut cpu.objects().streams.stream(stream)?.attributes, id, OF_STREAMS, value.read()?);
    [cudaStreamCopyAttributes] (to, from) => {
        let streams = &mut cpu.objects().streams;
        streams.stream(to)?.attributes = streams.stream(from)?.attributes.clone();
        Ok(())
    };

    [cudaGraphKernelNodeGetAttribute] (node, id: u32, result: Pointer) => cpu.with_kernel_node(node, |node| match id {
        COOPERATIVE => put(result, number(node.kernel.cooperative.into())),
        _ => put(result, get(&node.attributes, id, OF_NODES)?),
    });
    [cudaGraphKernelNodeSetAttribute] (node, id: u32, value: Pointer) => {
        let value: Value = value.read()?;
        if id == CLUSTER_SIZE && value[..3].iter().any(|&side| side > 1) {
            return Err(cpu.refuse("clusters that are set as an attribute of a graph's node"));
        }
        cpu.with_kernel_node(node, |node| {
            if id == COOPERATIVE {
                node.kernel.cooperative = value[0] != 0;
            }
            set(&mut node.attributes, id, OF_NODES, value)
        })
    };
    [cudaGraphKernelNodeCopyAttributes] (to, from) => {
        let taken = cpu.with_kernel_node(from, |node| Ok((node.attributes.clone(), node.kernel.cooperative)))?;
        cpu.with_kernel_node(to, |node| {
            (node.attributes, node.kernel.cooperative) = taken;
            Ok(())
        })
    };
}
