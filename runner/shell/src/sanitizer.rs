//! Runs a command under compute-sanitizer.
//!
//! The sanitizer's own status is not the program's: it is 0 for one that never starts CUDA or never
//! starts at all, and hides its findings if the program fails. So it runs a shell, which starts the
//! program, writes down its status and succeeds.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Clip, CommandRecord, Failure, Job, Sanitizer, Status, builtins};

/// compute-sanitizer's status when it finds an error.
const FOUND_ERRORS: i32 = 86;
/// The shell's own standard error is closed, or it would report a signal there.
const NOTE_STATUS: &str = r#"exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); echo $? >"$0""#;

/// The log and the status of the process at `position` in a pipeline.
fn files(job: &Job, position: usize) -> [PathBuf; 2] {
    ["sanitizer", "status"].map(|kind| job.scratch_file(&format!("{position}.{kind}")))
}

impl Sanitizer<'_> {
    /// The words that go before the program's path.
    pub(crate) fn words(&self, job: &Job, position: usize) -> Vec<OsString> {
        let [log, status] = files(job, position);
        for file in [&log, &status] {
            let _ = std::fs::remove_file(file);
        }
        // It writes to a log, so that FileCheck does not see its messages. API errors are not
        // reported, because tests provoke them on purpose.
        let (log, found) = (
            log.to_string_lossy().replace('%', "%%"),
            FOUND_ERRORS.to_string(),
        );
        let options = [
            ["--tool", self.tool],
            ["--log-file", &log],
            ["--error-exitcode", &found],
            ["--report-api-errors", "no"],
            ["--show-backtrace", "device"],
            ["--require-cuda-init", "no"],
            ["--target-processes", "all"],
        ];
        let options = options.into_iter().flatten();
        let words = options
            .chain(["/bin/sh", "-c", NOTE_STATUS])
            .map(OsString::from);
        let program = [self.program.into()].into_iter();
        program.chain(words).chain([status.into()]).collect()
    }

    /// Gives a finished command the program's status, unless the sanitizer has more to say.
    pub(crate) fn judge(
        &self,
        job: &Job,
        position: usize,
        record: &mut CommandRecord,
    ) -> Result<(), Failure> {
        let [log, status] = files(job, position).map(|file| builtins::read_file(&file).ok());
        let own = status.and_then(|text| String::from_utf8(text).ok()?.trim().parse::<i32>().ok());
        let log = Clip::of(&log.unwrap_or_default()).text();
        let report = match (record.status, own) {
            (Some(Status::Exited(0)), Some(own)) => {
                record.status = Some(match own {
                    129..=192 => Status::Signaled(own - 128),
                    _ => Status::Exited(own),
                });
                return Ok(());
            }
            (Some(Status::Exited(FOUND_ERRORS)), _) => log,
            _ => format!("It did not run `{}` to its end.\n{log}", record.label),
        };
        Err(Failure::Sanitizer { report })
    }
}
