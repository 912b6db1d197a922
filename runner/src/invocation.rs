//! Which of its tools the binary acts as, going by its name and its first argument.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use warplit_shell::LINKED_TOOLS;

/// What `cling` puts before the interpreter's arguments.
const CLING_FLAG: &str = "--compat=cling1";

/// What `warplit run` puts before them.
const RUN_FLAG: &str = "--run";
/// The extensions of the source and object files that `warplit run` takes.
const PROGRAM_EXTENSIONS: [&str; 8] = ["cu", "cpp", "cc", "cxx", "c", "o", "a", "so"];

/// A tool with a command line of its own comes with the arguments for it, unparsed.
pub(crate) enum Invocation {
    FileCheck(Vec<OsString>),
    /// `warplit repl` or `cling`.
    Repl(Vec<OsString>),
    /// `warplit run`, which is the interpreter too.
    Run(Vec<OsString>),
    /// `count`, `not` or `split-file`.
    LinkedTool(&'static str),
    /// The test runner, and the subcommands that clap parses.
    Runner {
        as_lit: bool,
    },
}

impl Invocation {
    /// `args` are those after the program's name, and `cwd` is its working folder.
    pub(crate) fn of(invoked_as: &OsStr, args: &[OsString], cwd: &Path) -> Self {
        let name = Path::new(invoked_as)
            .file_name()
            .and_then(OsStr::to_str)
            .unwrap_or_default();
        let with_flag = |flag: &str, rest: &[OsString]| [&[flag.into()], rest].concat();
        let linked_tool = LINKED_TOOLS.into_iter().find(|tool| *tool == name);
        match (
            name,
            linked_tool,
            args.first().and_then(|first| first.to_str()),
        ) {
            ("FileCheck", ..) => Self::FileCheck(args.into()),
            ("cling", ..) => Self::Repl(with_flag(CLING_FLAG, args)),
            ("lit" | "llvm-lit", ..) => Self::Runner { as_lit: true },
            (_, Some(tool), _) => Self::LinkedTool(tool),
            (.., Some("filecheck")) => Self::FileCheck(args[1..].into()),
            (.., Some("repl")) => Self::Repl(args[1..].into()),
            (.., Some("run")) if is_run_subcommand(&args[1..], cwd) => {
                Self::Run(with_flag(RUN_FLAG, &args[1..]))
            }
            _ => Self::Runner { as_lit: false },
        }
    }
}

/// Whether `run`, followed by `args`, is the subcommand rather than a path to tests.
fn is_run_subcommand(args: &[OsString], cwd: &Path) -> bool {
    let names_a_program = |arg: &OsString| match arg.as_encoded_bytes() {
        b"-p" | [b'@', _, ..] => true,
        // An option's value, as in `--filter=a.cu`, is not a file.
        [b'-', ..] => false,
        _ => Path::new(arg)
            .extension()
            .is_some_and(|extension| PROGRAM_EXTENSIONS.iter().any(|known| extension == *known)),
    };
    !cwd.join("run").exists() || args.iter().any(names_a_program)
}
