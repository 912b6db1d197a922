//! The actions that take a file whole and run nothing: `-E`, making a precompiled header, `-cc1`.
//! With no code to run and no input to take back, Clang runs in this process.

use std::io::Read;

use warplit_base::records::{Judge, Side};
use warplit_clang::{Flags, Setup, run_whole};

use crate::dialect::Dialect;
use crate::options::{Action, Options, UsageError};
use crate::pool::RunnerLink;
use crate::reporter::Reporter;

/// It fails if standard input cannot be read.
pub(crate) fn run(
    options: &Options,
    flags: &Flags,
    mut reporter: Reporter,
    judge: &mut dyn Judge,
) -> std::io::Result<u8> {
    let (setups, lead) = flags.whole_file();
    let mut text = lead.into_bytes();
    if options.inputs.is_empty() {
        // Read once, since a pipe cannot be read again for the other side.
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input)?;
        text.extend(
            b"#line 1 \"<stdin>\"\n"
                .iter()
                .chain(input.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&input)),
        );
    }
    for file in &options.inputs {
        text.extend(format!("#include \"{file}\"\n").bytes());
    }
    let output = options
        .output
        .as_ref()
        .map_or("-".into(), |path| path.to_string_lossy());
    let action = if options.action == Action::Preprocess {
        "-E"
    } else {
        "-emit-pch"
    };
    let mut reports = Vec::new();
    for mut setup in setups {
        let macros_only = setup
            .arguments
            .iter()
            .any(|flag| flag == "-dM")
            .then_some("-dM");
        let flags = [action, "-o", &output].into_iter().chain(macros_only);
        setup
            .arguments
            .extend(flags.flat_map(|flag| ["-Xclang".into(), flag.into()]));
        reports.push((
            setup.side,
            run_whole(&setup, Some(("<command line>", &text))),
        ));
    }
    reporter.compiled(reports.iter().map(|(side, report)| (*side, report)));
    Ok(u8::from(!reporter.verdict(judge, true)))
}

/// `arguments` are those of `clang -cc1`, but `-verify` is ours.
pub(crate) fn run_front_end(
    arguments: Vec<String>,
    runner: RunnerLink,
    judge: &mut dyn Judge,
) -> Result<u8, UsageError> {
    let (verify, rest): (Vec<_>, Vec<_>) = arguments
        .into_iter()
        .partition(|flag| flag.starts_with("-verify"));
    verify
        .iter()
        .try_for_each(|flag| judge.take_flag(flag))
        .map_err(UsageError::Rejected)?;
    let mut arguments: Vec<_> = ["clang".to_owned()].into_iter().chain(rest).collect();
    if let Some(folder) = warplit_base::resources::resource_dir() {
        arguments.splice(
            2..2,
            [
                "-resource-dir".into(),
                folder.to_string_lossy().into_owned(),
            ],
        );
    }
    let setup = Setup {
        side: Side::Host,
        arguments,
        check_pointers: false,
        comparison_notes: false,
        nvcc_rules: false,
        resumed: None,
    };
    let mut reporter = Reporter::new(runner, !verify.is_empty(), "", Dialect::default());
    reporter.compiled([(Side::Host, &run_whole(&setup, None))]);
    Ok(u8::from(!reporter.verdict(judge, true)))
}
