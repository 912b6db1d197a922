//! The emulated devices of this process, and which of them the script sees.

use std::sync::{Arc, OnceLock, RwLock};

use crate::handles::CURRENT_DEVICE;
use crate::status::{Result, Status};
use crate::{Cpu, unpoisoned};
use warplit_base::settings::visible_cpu_devices;

/// The runtime's functions are plain C functions, so they find their device here.
static ACTIVE: RwLock<Option<Arc<Devices>>> = RwLock::new(None);

struct Devices {
    /// By the script's number for each. There is one even if the script sees none.
    all: Vec<Arc<Cpu>>,
    /// How many were asked for. If none were, `CUDA_VISIBLE_DEVICES` is about real GPUs.
    asked_for: Option<usize>,
    /// Their places in the machine. As with a driver, a program may set the variable itself.
    visible: OnceLock<Vec<usize>>,
}

impl Devices {
    fn visible(&self) -> &[usize] {
        let choose = || self.asked_for.map_or(vec![0], visible_cpu_devices);
        self.visible.get_or_init(choose)
    }
}

fn active() -> Result<Arc<Devices>> {
    unpoisoned(ACTIVE.read()).clone().ok_or(Status::NoDevice)
}

pub(crate) fn install(all: Vec<Arc<Cpu>>, asked_for: Option<usize>) {
    let devices = Devices {
        all,
        asked_for,
        visible: OnceLock::new(),
    };
    *unpoisoned(ACTIVE.write()) = Some(Arc::new(devices));
}

/// Visible or not.
pub(crate) fn all() -> Vec<Arc<Cpu>> {
    active().map_or(Vec::new(), |devices| devices.all.clone())
}

/// How many the script sees.
pub(crate) fn count() -> usize {
    active().map_or(0, |devices| devices.visible().len())
}

pub(crate) fn numbered(number: impl TryInto<usize>) -> Result<Arc<Cpu>> {
    let devices = active()?;
    match (devices.visible().len(), number.try_into()) {
        (0, _) => Err(Status::NoDevice),
        (count, Ok(number)) if number < count => Ok(devices.all[number].clone()),
        _ => Err(Status::InvalidDevice),
    }
}

pub(crate) fn current() -> Result<Arc<Cpu>> {
    numbered(CURRENT_DEVICE.get())
}

/// Which of the machine's devices the script's `number` is.
pub(crate) fn slot_of(number: usize) -> usize {
    active().map_or(0, |devices| devices.visible()[number])
}
