//! From the structs that describe nodes to their actions, and back.

use crate::Cpu;
use crate::access::Pointer;
use crate::api::launch::Mode;
use crate::api::put;
use crate::api::streams::{HostFunction, host_call};
use crate::area::Area;
use crate::geometry::{Dim3, Geometry};
use crate::graph::{Action, Conditional};
use crate::status::{Result, Status, valid};
use crate::texture::{Copy3d, Pitched, Side};
use crate::work::{Branching, Transfer};

/// Where the union is in a `cudaGraphNodeParams`, and the copy in a `cudaMemcpyNodeParams`.
const HEADER: usize = 16;

/// `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct KernelParameters<P = *const usize> {
    kernel: usize,
    grid: Dim3,
    block: Dim3,
    dynamic_shared: u32,
    pointers: P,
    extra: usize,
}

impl KernelParameters {
    pub(super) fn of(action: &mut Action) -> Option<Self> {
        let Action::Kernel(node) = action else {
            return None;
        };
        let (kernel, first) = (&node.kernel, node.kernel.arguments.as_ptr() as usize);
        node.shown_arguments.clear();
        let parameters = kernel.compiled.shape.parameters.iter();
        node.shown_arguments
            .extend(parameters.map(|(offset, _)| first + offset));
        Some(Self {
            kernel: kernel.host_stub,
            grid: kernel.geometry.grid,
            block: kernel.geometry.block,
            dynamic_shared: kernel.geometry.dynamic_shared as u32,
            pointers: node.shown_arguments.as_ptr(),
            extra: 0,
        })
    }
}

/// `cudaMemsetParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct FillParameters {
    start: usize,
    pitch: usize,
    value: u32,
    element: u32,
    width: usize,
    height: usize,
}

impl FillParameters {
    pub(super) fn of(action: &mut Action) -> Option<Self> {
        let Action::Fill(area, element) = action else {
            return None;
        };
        Some(Self {
            start: area.start,
            pitch: area.pitch,
            value: element
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u32::from(byte)),
            element: element.len() as u32,
            width: area.width / element.len(),
            height: area.height,
        })
    }
}

/// `cudaHostNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct HostParameters(HostFunction, usize);

impl HostParameters {
    pub(super) fn of(action: &mut Action) -> Option<Self> {
        let Action::Host((function, data)) = *action else {
            return None;
        };
        Some(Self(Some(function), data))
    }
}

/// The start of a `cudaConditionalNodeParams`. The address of the list of bodies follows.
#[derive(Clone, Copy)]
#[repr(C)]
struct ConditionalParameters {
    condition: usize,
    kind: u32,
    count: u32,
}

/// `cudaChildGraphNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct ChildParameters {
    graph: usize,
    is_moved: u32,
}

pub(super) fn host_action(parameters: Pointer) -> Result<Action> {
    let HostParameters(function, data) = parameters.read()?;
    host_call(function, data).map(Action::Host)
}

pub(super) fn row(copy: Result<Transfer>) -> Result<Action> {
    let copy = copy?;
    valid(!copy.to.is_empty()).map(|()| Action::Copy(copy, None))
}

pub(super) fn of_copy(action: &mut Action) -> Option<Copy3d> {
    let Action::Copy(
        Transfer {
            to,
            from,
            direction,
        },
        given,
    ) = action
    else {
        return None;
    };
    let side = |area: &Area| {
        let pitch = if area.is_row() { 0 } else { area.pitch };
        let height = area.slice_pitch.checked_div(pitch).unwrap_or(0);
        Side {
            linear: Pitched {
                start: area.start,
                pitch,
                width: 0,
                height,
            },
            ..Side::default()
        }
    };
    Some(given.as_deref().copied().unwrap_or(Copy3d {
        from: side(from),
        to: side(to),
        extent: [to.width, to.height, to.depth],
        direction: *direction,
    }))
}

impl Cpu {
    pub(super) fn kernel_action(&self, parameters: Pointer) -> Result<Action> {
        let given: KernelParameters<Pointer> = parameters.read()?;
        if given.extra != 0 {
            return Err(self.refuse("a kernel's arguments that are given as 'extra'"));
        }
        let geometry = Geometry {
            grid: given.grid,
            block: given.block,
            dynamic_shared: given.dynamic_shared as usize,
        };
        Action::of(self.prepare(given.kernel, geometry, given.pointers, Mode::Plain)?)
    }

    pub(super) fn fill_action(&self, parameters: Pointer) -> Result<Action> {
        let given: FillParameters = parameters.read()?;
        let element = given.element as usize;
        valid(matches!(element, 1 | 2 | 4) && given.start.is_multiple_of(element))?;
        let area = Area::plane(
            given.start,
            given.pitch,
            given.width.saturating_mul(element),
            given.height,
        );
        valid(!area.is_empty() && (area.is_row() || area.pitch.is_multiple_of(element)))?;
        Action::of(self.fill(area, &given.value.to_le_bytes()[..element])?)
    }

    pub(super) fn box_action(&self, parameters: Pointer) -> Result<Action> {
        let mut given: Copy3d = parameters.read()?;
        // These mean nothing, and read back as zero.
        (given.from.linear.width, given.to.linear.width) = (0, 0);
        let copy = self.copy_boxes(given)?;
        valid(!copy.to.is_empty()).map(|()| Action::Copy(copy, Some(Box::new(given))))
    }

    pub(super) fn child_action(&self, child: usize, is_moved: bool) -> Result<Action> {
        let graphs = &mut self.objects().graphs;
        match is_moved {
            true => valid(graphs.get(child)?.parent.is_none()).map(|()| Action::Child(child)),
            false => graphs.clone_for_script(child).map(Action::Child),
        }
    }

    pub(super) fn known_event(&self, event: usize) -> Result<usize> {
        valid(self.objects().streams.event(event).is_ok()).map(|()| event)
    }

    fn conditional_action(&self, parameters: Pointer, graph: usize) -> Result<Action> {
        let ConditionalParameters {
            condition,
            kind,
            count,
        } = parameters.read()?;
        let kind = match (kind, count) {
            (0, 1 | 2) => Branching::If,
            (1, 1) => Branching::While,
            (2, 1..) => Branching::Switch,
            _ => return Err(Status::InvalidValue),
        };
        let graphs = &mut self.objects().graphs;
        graphs.claim_condition(graph, condition)?;
        let bodies: Box<[usize]> = (0..count).map(|_| graphs.create()).collect();
        put(
            parameters.field(size_of::<ConditionalParameters>())?,
            bodies.as_ptr(),
        )?;
        Ok(Action::Conditional(Conditional {
            kind,
            condition,
            bodies,
        }))
    }

    /// From a `cudaGraphNodeParams`, for a new node of `graph` or else for an old one.
    pub(super) fn any_action(&self, parameters: Pointer, graph: Option<usize>) -> Result<Action> {
        let [kind, reserved @ ..] = parameters.read::<[u32; 4]>()?;
        valid(reserved == [0; 3])?;
        let own = parameters.field(HEADER)?;
        match (kind, graph) {
            (0, _) => self.kernel_action(own),
            (1, _) => self.box_action(own.field(HEADER)?),
            (2, _) => self.fill_action(own),
            (3, _) => host_action(own),
            (4, _) => {
                let ChildParameters { graph, is_moved } = own.read()?;
                self.child_action(graph, is_moved == 1)
            }
            (5, _) => Ok(Action::Empty),
            (6, _) => self.known_event(own.read()?).map(Action::Wait),
            (7, _) => self.known_event(own.read()?).map(Action::Record),
            (8 | 9, _) => Err(self.refuse("external semaphores")),
            (10, Some(_)) => self.allocation_action(own),
            (11, Some(_)) => own.read().map(Action::Free),
            (13, Some(graph)) => self.conditional_action(own, graph),
            (10 | 11 | 13, None) => Err(Status::NotSupported),
            _ => Err(Status::InvalidValue),
        }
    }
}
