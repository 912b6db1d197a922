//! The life of a compiler that serves one script.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use nix::time::ClockId;

use crate::frontend::Frontend;
use crate::protocol::{Input, Mode, Output, Report, Request, Wake};
use warplit_base::channel::Channel;
use warplit_base::{process, trace};
use warplit_llvm::Package;

pub(crate) fn compile(frontend: &mut Frontend, input: &Input) -> Output {
    let _span = trace::span("compile");
    enter_environment(input);
    let start = processor_time();
    let (module, report) = frontend.parse(input);
    let module = module.filter(|_| input.mode != Mode::Completion);
    let package = module
        .map(|module| Package::new(&module, input.id, &report.managed))
        .unwrap_or_default();
    Output {
        report,
        files: frontend.user_files(),
        cost: processor_time().saturating_sub(start),
        package,
        manifest: None,
    }
}

/// Brings the state up to date with an input whose code the executor has already.
fn replay(frontend: &mut Frontend, input: &Input) -> Report {
    let _span = trace::span("replay");
    enter_environment(input);
    let (_, report) = frontend.parse(input);
    // Taken now, they are not blamed on the next input.
    frontend.user_files();
    report
}

fn enter_environment(input: &Input) {
    if let Some(environment) = &input.environment {
        let _ = std::env::set_current_dir(&environment.folder);
        process::replace_environment(&environment.variables);
    }
}

fn processor_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID
        .now()
        .map(Duration::from)
        .unwrap_or_default()
}

/// Answers requests until the executor hangs up or an input fails.
pub(crate) fn serve(mut frontend: Frontend, mut channel: Channel) -> ! {
    while let Ok((request, mut fds)) = channel.receive_with::<Request<Input>>() {
        match request {
            Request::Compile(input) => {
                process::die_with_peer(channel.as_fd(), true);
                let output = compile(&mut frontend, &input);
                process::die_with_peer(channel.as_fd(), false);
                if channel.send(&output).is_err() || output.report.failed {
                    break;
                }
            }
            Request::Replay(input) if replay(&mut frontend, &input).failed => break,
            Request::Replay(_) => {}
            Request::Junction(question, offset) => {
                if channel.send(&frontend.junction(&question, offset)).is_err() {
                    break;
                }
            }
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
pub(crate) fn park(control: Channel) -> Channel {
    while let Ok(forked) = fork_on_request(&control) {
        if let Some(socket) = forked {
            return socket;
        }
    }
    process::exit(0)
}

/// Takes one request for a compiler. The child gets its socket, and the parent `None`.
pub(crate) fn fork_on_request(control: &Channel) -> io::Result<Option<Channel>> {
    let (_, mut fds) = control.receive_with::<Wake>()?;
    let in_child = |_: &OwnedFd| matches!(process::fork(), Ok(None));
    Ok(fds.pop().filter(in_child).map(Channel::from))
}
