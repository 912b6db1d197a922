//! What a node of a graph does.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::area::Area;
use crate::pools::Reservation;
use crate::status::{Result, Status, valid};
use crate::texture::Copy3d;
use crate::work::{Branching, HostCall, Kernel, Transfer, Work};

/// The `cudaLaunchAttributeValue` that was set, by `cudaLaunchAttributeID`.
pub(crate) type Attributes = BTreeMap<u32, [u32; 16]>;

#[derive(Clone)]
pub(crate) struct KernelNode {
    pub(crate) kernel: Box<Kernel>,
    pub(crate) attributes: Attributes,
    /// The address of each argument, as the script was last shown them.
    pub(crate) shown_arguments: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Conditional {
    pub(crate) kind: Branching,
    pub(crate) condition: usize,
    /// The script has the address of this list.
    pub(crate) bodies: Box<[usize]>,
}

#[derive(Clone)]
pub(crate) enum Action {
    Kernel(KernelNode),
    /// With the script's description, if it gave one in three dimensions.
    Copy(Transfer, Option<Box<Copy3d>>),
    /// With the bytes of one element.
    Fill(Area, Vec<u8>),
    Host(HostCall),
    Child(usize),
    Empty,
    Wait(usize),
    Record(usize),
    Allocate(Arc<Reservation>),
    Free(usize),
    Conditional(Conditional),
}

impl Action {
    /// What captured work becomes.
    pub(crate) fn of(work: Work) -> Result<Self> {
        Ok(match work {
            Work::Kernel(kernel) => Self::Kernel(KernelNode {
                kernel,
                attributes: Attributes::new(),
                shown_arguments: Vec::new(),
            }),
            Work::Copy(copy) => Self::Copy(copy, None),
            Work::Fill(area, element) => Self::Fill(area, element),
            Work::Call(call) => Self::Host(call),
            _ => return Err(Status::StreamCaptureUnsupported),
        })
    }

    /// Its `cudaGraphNodeType`.
    pub(crate) fn kind(&self) -> u32 {
        match self {
            Self::Kernel(_) => 0,
            Self::Copy(..) => 1,
            Self::Fill(..) => 2,
            Self::Host(_) => 3,
            Self::Child(_) => 4,
            Self::Empty => 5,
            Self::Wait(_) => 6,
            Self::Record(_) => 7,
            Self::Allocate(_) => 10,
            Self::Free(_) => 11,
            Self::Conditional(_) => 13,
        }
    }

    pub(crate) fn is_about_memory(&self) -> bool {
        matches!(self, Self::Allocate(_) | Self::Free(_))
    }

    /// Whether its graph can have neither a clone nor a second instance.
    pub(crate) fn is_unique(&self) -> bool {
        self.is_about_memory() || matches!(self, Self::Conditional(_))
    }

    /// The graphs inside it.
    pub(crate) fn graphs(&self) -> &[usize] {
        match self {
            Self::Child(graph) => std::slice::from_ref(graph),
            Self::Conditional(node) => &node.bodies,
            _ => &[],
        }
    }

    pub(super) fn graphs_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Child(graph) => std::slice::from_mut(graph),
            Self::Conditional(node) => &mut node.bodies,
            _ => &mut [],
        }
    }
}

/// An edge between kernels may let the later one start early. Here it never does.
pub(super) fn check_edge(from: &Action, to: &Action, data: u64) -> Result {
    let is_kernel = |action| matches!(action, &Action::Kernel(_));
    // The port that it leaves by, the port that it enters by, and its type.
    valid(match data.to_le_bytes() {
        [0, 0, 0, 0, 0, 0, 0, 0] => true,
        [2, 0, 0, 0, 0, 0, 0, 0] => is_kernel(from),
        [1 | 2, 0, 1, 0, 0, 0, 0, 0] => is_kernel(from) && is_kernel(to),
        _ => false,
    })
}
