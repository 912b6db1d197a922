//! Keeps the kernels' copies of `__constant__` variables equal to their homes.
//!
//! A copy to such a symbol goes to the home and to every copy. Once anything else may write the
//! home, the variable is exposed, and the kernels that had copies are linked again without.

use std::collections::{HashMap, HashSet};

use crate::driver;

/// A kernel's copy of a variable.
#[derive(Clone, Copy)]
pub(crate) struct Copy {
    /// What the runtime knows it by.
    pub(crate) handle: usize,
    pub(crate) address: u64,
    pub(crate) size: usize,
    pub(crate) home: u64,
    /// The kernel's host stub.
    pub(crate) kernel: usize,
}

/// Those of one context.
#[derive(Default)]
pub(crate) struct Constants {
    /// By the variable's name.
    copies: HashMap<String, Vec<Copy>>,
    exposed: HashSet<String>,
    all_exposed: bool,
    /// The copies of exposed variables, which a graph may still read.
    pub(crate) stale: Vec<Copy>,
    /// For each stream that has copied to a symbol, an event after its last copy.
    writes: HashMap<usize, usize>,
}

impl Constants {
    /// The variables that no kernel may copy; `None` if that is all of them.
    pub(crate) fn exposed(&self) -> Option<&HashSet<String>> {
        (!self.all_exposed).then_some(&self.exposed)
    }

    pub(crate) fn add(&mut self, name: &str, copy: Copy) {
        self.copies.entry(name.into()).or_default().push(copy);
    }

    pub(crate) fn handles(&self, name: &str) -> impl Iterator<Item = usize> {
        let copies = self.copies.get(name).into_iter().flatten();
        copies.map(|copy| copy.handle)
    }

    /// Exposes one variable, or all. Returns the host stubs of the kernels to link again.
    pub(crate) fn expose(&mut self, name: Option<&str>) -> Vec<usize> {
        self.exposed.extend(name.map(String::from));
        self.all_exposed |= name.is_none();
        let known = self.stale.len();
        let ended = self
            .copies
            .extract_if(|other, _| name.is_none_or(|name| name == other));
        self.stale.extend(ended.flat_map(|(_, copies)| copies));
        self.stale[known..].iter().map(|copy| copy.kernel).collect()
    }

    /// `stream` has been given a copy to a symbol.
    pub(crate) fn written(&mut self, stream: usize) {
        let event = self.writes.entry(stream).or_insert_with(driver::new_event);
        driver::record_event(*event, stream);
    }

    /// A home may be copied after this.
    pub(crate) fn wait_for_writes(&mut self) {
        self.writes
            .values()
            .copied()
            .for_each(driver::wait_for_event);
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = usize> {
        self.writes.values().copied()
    }
}
