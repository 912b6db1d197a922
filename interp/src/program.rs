//! `warplit run`: links a program, and becomes it.

use std::ffi::OsString;
use std::path::Path;

use warplit_base::process;
use warplit_base::records::{Diagnostic, Place};
use warplit_base::rendering::render;
use warplit_base::sites::with_frames;

use crate::engine::Engine;
use crate::reporter::say;
use crate::session::Session;

/// Returns only if the program is not run. `arguments` are those after its name.
pub(crate) fn run(mut session: Session, mut engine: Engine, arguments: &[OsString]) -> u8 {
    let names = &session.options.inputs;
    let place = Place::line_of("warplit run", 0);
    let linked = session
        .load_libraries_of_flags(&mut engine)
        .and_then(|()| session.files_to_link(&engine, names, &place))
        .and_then(|files| engine.link_program(&mut session, &files, &place));
    let passed = session.program_verdict();
    let Some(program) = linked.ok().flatten().filter(|_| passed) else {
        engine.close();
        return u8::from(!passed);
    };
    // Programs look for their data beside themselves.
    let name = Path::new(&names[0]).with_extension("");
    let crash = engine.execute(&program, [&[name.into()], arguments].concat());
    let crashed = || format!("the program crashed with {}", crash.signal);
    if let Some(cause) = crash
        .cause
        .or_else(|| (!crash.frames.is_empty()).then(crashed))
    {
        show_problem(&with_frames(
            Diagnostic::error(&place, cause),
            &crash.frames,
        ));
    }
    process::die_of(crash.signal)
}

pub(crate) fn show_problem(problem: &Diagnostic) {
    say(&render(problem, false));
}
