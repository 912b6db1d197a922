//! Decides how much debug information the code gets.

use warplit_base::settings::DeviceChoice;
use warplit_clang::DebugOptions;

use super::{Action, Options};

/// The flags that ask for variables, and those that take that back.
const FULL: [&str; 7] = ["-g", "-g2", "-g3", "-ggdb", "-ggdb2", "-ggdb3", "-glldb"];
const LESS: [&str; 4] = ["-g0", "-g1", "-gmlt", "-gline-tables-only"];

impl Options {
    /// A listing shows what the user's own flags give, and a GPU needs lines only for its tools.
    pub(super) fn choose_debug_info(&mut self) {
        let flags = self.compiler.clang_flags.iter().map(String::as_str);
        let level = flags
            .rev()
            .find(|flag| FULL.contains(flag) || LESS.contains(flag));
        let counts = self.settings.coverage_folder.is_some();
        let has_lines = self.action == Action::Run && (counts || level != Some("-g0"));
        self.compiler.debug = DebugOptions {
            host_lines: has_lines,
            device_lines: has_lines && (counts || self.settings.device == DeviceChoice::Cpu),
            device_directives: has_lines && is_under_sanitizer(),
            variables: level.is_some_and(|flag| FULL.contains(&flag)),
        };
    }
}

/// compute-sanitizer tells the driver of itself through the environment.
fn is_under_sanitizer() -> bool {
    std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"NV_SANITIZER_"))
}
