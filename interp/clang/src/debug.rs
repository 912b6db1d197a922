//! How much debug information each side gets.

use warplit_base::records::Side;

/// What the code must say about its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugOptions {
    /// Whether the host side has lines, for backtraces.
    pub host_lines: bool,
    /// The same for the device side, for the CPU device and for coverage.
    pub device_lines: bool,
    /// Whether device code with no other lines has those that leave it as it is, for a GPU's tools.
    pub device_directives: bool,
    /// Whether a side that has lines has variables too, for a debugger.
    pub variables: bool,
}

impl DebugOptions {
    /// They bypass the driver, which gives optimised device code too little.
    pub(crate) fn clang_flags(self, side: Side) -> Vec<String> {
        let kind = match side {
            Side::Host if !self.host_lines => return Vec::new(),
            Side::Device if !self.device_lines && self.device_directives => {
                "-debug-info-kind=line-directives-only"
            }
            Side::Device if !self.device_lines => return Vec::new(),
            _ if self.variables => "-debug-info-kind=standalone",
            _ => "-debug-info-kind=line-tables-only",
        };
        // Version 5 would take a checksum of each header, again for every input.
        [kind, "-dwarf-version=4", "-fdebug-compilation-dir=."]
            .into_iter()
            .flat_map(|flag| ["-Xclang".into(), flag.into()])
            .collect()
    }
}
