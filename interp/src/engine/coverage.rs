//! For `--coverage`: gives each package counters, and reads them before their code goes.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use warplit_base::coverage::Coverage;
use warplit_base::records::{InputId, Side};
use warplit_base::sites::{SYSTEM_FOLDERS, is_generated_function};
use warplit_device::Device;
use warplit_host::Program;
use warplit_llvm::coverage::{Probe, ProbeKind};
use warplit_llvm::{Package, private_name};

use super::{Client, Engine};

/// The counters of one package.
struct Counted {
    input: InputId,
    side: Side,
    variable: String,
    /// On the host, once it is linked.
    address: Option<usize>,
    probes: Vec<Probe>,
    /// Where each file of the probes is. Text that is in no file is left out.
    paths: HashMap<String, Option<PathBuf>>,
}

pub(crate) struct Counters {
    folder: PathBuf,
    excluded: Vec<String>,
    is_emulated: bool,
    packages: Vec<Counted>,
    made: u64,
}

impl Counters {
    /// The counts go to `folder`. `system` are more folders whose code is not the user's.
    pub(crate) fn new(folder: PathBuf, system: &[PathBuf], is_emulated: bool) -> Self {
        let system = system
            .iter()
            .map(|path| path.to_string_lossy().trim_end_matches('/').into());
        Self {
            folder,
            excluded: system.chain(SYSTEM_FOLDERS.map(String::from)).collect(),
            is_emulated,
            packages: Vec::new(),
            made: 0,
        }
    }

    pub(super) fn add(
        &mut self,
        input: InputId,
        side: Side,
        package: &mut Package,
    ) -> warplit_llvm::Result<()> {
        self.made += 1;
        let variable = private_name("__warplit_counters", InputId(self.made));
        let excluded: Vec<_> = self.excluded.iter().map(String::as_str).collect();
        let probes =
            package.add_counters(&variable, &excluded, side == Side::Host || self.is_emulated)?;
        let mut paths = HashMap::new();
        for Probe { file, .. } in &probes {
            let find = || {
                std::fs::canonicalize(file)
                    .ok()
                    .filter(|path| path.is_file())
            };
            paths.entry(file.clone()).or_insert_with(find);
        }
        if !probes.is_empty() {
            self.packages.push(Counted {
                input,
                side,
                variable,
                address: None,
                probes,
                paths,
            });
        }
        Ok(())
    }

    /// Takes back a package that the library did not take, or has lost.
    fn forget_missing(&mut self, has: impl Fn(Side, &str) -> bool) {
        self.packages
            .retain(|counted| has(counted.side, &counted.variable));
    }

    /// Finds the host's counters. Those that were never linked are all zero.
    pub(super) fn locate(&mut self, program: &Program) {
        for counted in &mut self.packages {
            counted.address = program.address(&counted.variable).ok();
        }
    }

    /// Hands over the counts of `first` and later inputs, and forgets them.
    pub(super) fn save(
        &mut self,
        first: InputId,
        device: Option<&dyn Device>,
    ) -> std::io::Result<()> {
        let mut sum = None;
        for counted in self
            .packages
            .extract_if(.., |counted| counted.input >= first)
        {
            counted.add_to(
                sum.get_or_insert_default(),
                &counted.read(device).unwrap_or_default(),
            );
        }
        sum.map_or(Ok(()), |sum| sum.save(&self.folder))
    }
}

impl Counted {
    fn read(&self, device: Option<&dyn Device>) -> Option<Vec<u64>> {
        let count = self.probes.iter().map(|probe| probe.counter).max()? as usize + 1;
        if self.side == Side::Device {
            let address = device?.variable_address(&self.variable)?;
            let bytes = device?.read(address, count * size_of::<u64>())?;
            return Some(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&word| u64::from_le_bytes(word))
                    .collect(),
            );
        }
        // SAFETY: the array has a counter for each probe, and the JIT frees nothing.
        let counters =
            unsafe { std::slice::from_raw_parts(self.address? as *const AtomicU64, count) };
        Some(
            counters
                .iter()
                .map(|counter| counter.load(Ordering::Relaxed))
                .collect(),
        )
    }

    /// Within a function, a line ran as often as the busiest block with code of it.
    fn add_to(&self, sum: &mut Coverage, counts: &[u64]) {
        for function in self
            .probes
            .chunk_by(|_, next| next.kind != ProbeKind::Function)
        {
            let (mut busiest, mut arms) = (HashMap::new(), HashMap::new());
            for probe in function.iter().filter(|probe| probe.line != 0) {
                let Some(path) = &self.paths[&probe.file] else {
                    continue;
                };
                let count = counts.get(probe.counter as usize).copied().unwrap_or(0);
                let (file, line) = (sum.file(path.clone()), probe.line);
                match probe.kind {
                    ProbeKind::Function if is_generated_function(&probe.symbol) => {}
                    ProbeKind::Function => {
                        let name = probe.symbol.split('$').next().unwrap_or_default();
                        file.functions.entry(name.into()).or_insert((line, 0)).1 += count;
                    }
                    ProbeKind::Line => {
                        let most = busiest.entry((path, line)).or_insert(0);
                        *file.lines.entry(line).or_default() += count.saturating_sub(*most);
                        *most = count.max(*most);
                    }
                    _ => {
                        let arm = arms.entry((path, line)).or_insert(0);
                        *file.arms.entry(line).or_default().entry(*arm).or_default() += count;
                        *arm += 1;
                    }
                }
            }
        }
    }
}

impl Engine {
    pub(super) fn save_coverage(&mut self, client: &mut dyn Client, first: InputId) {
        let Some(counters) = &mut self.counters else {
            return;
        };
        let (program, code) = (self.stores.host.program(), &self.stores.device);
        counters.forget_missing(|side, name| match (side, code) {
            (Side::Device, Some(code)) => code.lock().library.get(name).is_some(),
            _ => program.library().get(name).is_some(),
        });
        counters.locate(program);
        if let Err(why) = counters.save(first, self.device.as_deref()) {
            client.error(&self.place, &format!("cannot save the coverage: {why}"));
        }
    }
}
