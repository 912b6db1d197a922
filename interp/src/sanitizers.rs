//! A sanitizer's library must be in a process from its start, so the interpreter starts again.

use std::ffi::OsString;
use std::path::Path;

/// An abort gives our backtrace, which has the lines that the library cannot find. The interpreter
/// frees little and has an `operator delete` of its own, and CUDA's driver maps memory in the gap.
const OPTIONS: &str = "abort_on_error=1:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:\
    use_sigaltstack=0:detect_leaks=0:protect_shadow_gap=0:detect_odr_violation=0:print_legend=0:\
    alloc_dealloc_mismatch=0";

#[derive(Debug, thiserror::Error)]
#[error("-fsanitize needs {0}, which Debian has in libclang-rt-22-dev")]
pub(crate) struct MissingRuntime(String);

/// The variables to start again with, unless this process has them.
pub(crate) fn environment(
    runtime: &str,
    resource_dir: &Path,
) -> Result<Option<Vec<(&'static str, OsString)>>, MissingRuntime> {
    let architecture = std::env::consts::ARCH;
    let library = resource_dir.join(format!("lib/linux/libclang_rt.{runtime}-{architecture}.so"));
    let name = library.to_string_lossy();
    if std::env::var("LD_PRELOAD").is_ok_and(|list| list.starts_with(&*name)) {
        return Ok(None);
    } else if !library.is_file() {
        return Err(MissingRuntime(name.into()));
    }
    let prepend = |(variable, ours): (&'static str, &str)| {
        let mut value = OsString::from(ours);
        if let Some(users) = std::env::var_os(variable) {
            value.extend([":".into(), users]);
        }
        (variable, value)
    };
    let all = [
        ("LD_PRELOAD", &*name),
        ("ASAN_OPTIONS", OPTIONS),
        ("UBSAN_OPTIONS", OPTIONS),
    ];
    Ok(Some(all.map(prepend).into()))
}
