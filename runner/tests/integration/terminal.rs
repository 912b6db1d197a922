//! The prompt, through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::process::Child;
use std::sync::{Arc, Mutex};

use nix::fcntl::OFlag;
use nix::pty::{grantpt, posix_openpt, ptsname_r, unlockpt};

use crate::support::{Project, WARPLIT, wait_until};

const PROMPT: &str = "warplit> ";

struct Terminal {
    keyboard: File,
    /// What has been shown and not yet expected.
    screen: Arc<Mutex<String>>,
    interpreter: Child,
}

impl Terminal {
    fn open(project: &Project) -> Self {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
        let master = posix_openpt(flags).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname_r(&master).unwrap();
        let keyboard = File::from(master.as_fd().try_clone_to_owned().unwrap());
        let device = || nix::fcntl::open(&*name, flags, nix::sys::stat::Mode::empty()).unwrap();
        // Ctrl-C becomes a signal on a controlling terminal alone.
        let mut command = project.program("setsid", &["--ctty", WARPLIT, "repl"]);
        command
            .env("TERM", "xterm")
            .env("XDG_STATE_HOME", project.path("state"))
            .env_remove("NO_COLOR");
        let interpreter = command
            .stdin(device())
            .stdout(device())
            .stderr(device())
            .spawn()
            .unwrap();
        let (screen, mut display) = (
            Arc::new(Mutex::new(String::new())),
            keyboard.try_clone().unwrap(),
        );
        let shown = screen.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = display.read(&mut bytes) {
                *shown.lock().unwrap() += &String::from_utf8_lossy(&bytes[..count]);
            }
        });
        let mut terminal = Self {
            keyboard,
            screen,
            interpreter,
        };
        terminal.press("", &[PROMPT]);
        terminal
    }

    /// Types `keys`, and waits for each of `expected` in turn.
    #[track_caller]
    fn press(&mut self, keys: &str, expected: &[&str]) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        for text in expected {
            wait_until(&format!("{text:?} is shown after {keys:?}"), || {
                let mut screen = self.screen.lock().unwrap();
                screen
                    .find(text)
                    .map(|at| screen.replace_range(..at + text.len(), ""))
                    .is_some()
            });
        }
    }

    #[track_caller]
    fn enter(&mut self, line: &str, printed: &str) {
        self.press(&format!("{line}\r"), &["\n", printed, PROMPT]);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self
            .interpreter
            .kill()
            .and_then(|()| self.interpreter.wait());
    }
}

#[test]
fn lines_are_edited_continued_and_remembered() {
    let project = Project::new(&[]);
    let mut terminal = Terminal::open(&project);
    terminal.press("int twice(int n)\r", &["...> "]);
    terminal.enter("{ return 2 * n; }", "");
    // Ctrl-A goes to the start of the line.
    terminal.enter("(21)\x01twice", "(int) 42");
    terminal.enter("missing", "\x1b[0;1;31merror: ");
    terminal.enter("100 + 11", "(int) 111");
    terminal.press("\x04", &[]);
    assert!(terminal.interpreter.wait().unwrap().success());

    Terminal::open(&project).enter("\x1b[A", "(int) 111");
}

#[test]
fn tab_completes_names_members_and_metacommands() {
    let project = Project::new(&[]);
    let mut terminal = Terminal::open(&project);
    terminal.enter("struct { int altitude = 7; } balloon;", "");
    terminal.press("ballo\t", &["on"]);
    terminal.press(".alt\t", &["itude"]);
    terminal.enter("", "(int) 7");
    terminal.press(".rawI\t", &["nput"]);
    terminal.enter("", "Using raw input");
}

#[test]
fn ctrl_c_cancels_the_line_or_the_running_input() {
    let project = Project::new(&[]);
    let mut terminal = Terminal::open(&project);
    terminal.enter("#include <cstdio>", "");
    terminal.enter("#include <unistd.h>", "");
    terminal.enter("int kept = 5;", "");
    terminal.press("void unfinished() {\r", &["...> "]);
    terminal.press("\x03", &[PROMPT]);
    for endless in ["for (;;) delete new volatile int;", "for (;;) sleep(100);"] {
        terminal.press(
            &format!("{{ printf(\"%d\\n\", 400 + 4); {endless} }}\r"),
            &["404"],
        );
        terminal.press("\x03", &["interrupted", PROMPT]);
    }
    terminal.enter("kept", "(int) 5");
}
