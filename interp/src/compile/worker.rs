//! The life of a compiler that serves one script.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use nix::time::ClockId;

use super::protocol::{Input, Mode, Report, Request, Unit, Wake};
use crate::bridge::frontend::Frontend;
use crate::channel::Channel;
use crate::ir::Package;
use crate::{process, trace};

pub(super) fn compile(frontend: &mut Frontend, input: &Input) -> Unit {
    let _span = trace::span("compile");
    enter_surroundings(input);
    let start = processor_time();
    let (module, report) = frontend.parse(input);
    let module = module.filter(|_| input.mode != Mode::Completion);
    let package = module
        .map(|module| Package::new(&module, input.id, &report.managed))
        .unwrap_or_default();
    Unit {
        report,
        files: frontend.user_files(),
        cost: processor_time().saturating_sub(start),
        package,
    }
}

/// Brings the state up to date with an input whose code the executor has already.
fn replay(frontend: &mut Frontend, input: &Input) -> Report {
    let _span = trace::span("replay");
    enter_surroundings(input);
    let (_, report) = frontend.parse(input);
    // Taken now, they are not blamed on the next input.
    frontend.user_files();
    report
}

fn enter_surroundings(input: &Input) {
    if let Some(surroundings) = &input.surroundings {
        let _ = std::env::set_current_dir(&surroundings.folder);
        process::replace_environment(&surroundings.variables);
    }
}

fn processor_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID
        .now()
        .map(Duration::from)
        .unwrap_or_default()
}

/// Answers requests until the executor hangs up or an input fails.
pub(super) fn serve(mut frontend: Frontend, mut channel: Channel) -> ! {
    while let Ok((request, mut fds)) = channel.receive_with::<Request<Input>>() {
        match request {
            Request::Compile(input) => {
                process::die_with_peer(channel.as_fd(), true);
                let unit = compile(&mut frontend, &input);
                process::die_with_peer(channel.as_fd(), false);
                if channel.send(&unit).is_err() || unit.report.failed {
                    break;
                }
            }
            Request::Replay(input) if replay(&mut frontend, &input).failed => break,
            Request::Replay(_) => {}
            Request::Snapshot => {
                if let (Some(socket), Ok(None)) = (fds.pop(), process::fork()) {
                    drop(channel);
                    channel = park(socket.into());
                }
            }
        }
    }
    process::exit(0)
}

/// Sleeps as a snapshot. Returns in each compiler that is forked from it, with that one's socket.
pub(super) fn park(control: Channel) -> Channel {
    while let Ok(forked) = fork_on_request(&control) {
        if let Some(socket) = forked {
            return socket;
        }
    }
    process::exit(0)
}

/// Takes one request for a compiler. The child gets its socket, and the parent `None`.
pub(super) fn fork_on_request(control: &Channel) -> io::Result<Option<Channel>> {
    let (_, mut fds) = control.receive_with::<Wake>()?;
    let in_child = |_: &OwnedFd| matches!(process::fork(), Ok(None));
    Ok(fds.pop().filter(in_child).map(Channel::from))
}
