//! The settings of one `warplit repl` or `warplit run`.

mod database;
mod debug;
mod instrumentation;
mod nvcc;
mod parse;
mod units;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use warplit_base::settings::Settings;
use warplit_clang::{CompilerOptions, Language, Macro};

pub(crate) use parse::{RUN_FLAG, UsageError, as_text};

use crate::dialect::Dialect;

pub(crate) const USAGE: &str = include_str!("usage.txt");
pub(crate) const RUN_USAGE: &str = include_str!("run_usage.txt");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    Run,
    SyntaxOnly,
    Preprocess,
    Assembly,
    Ir,
    Help,
    Version,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) action: Action,
    pub(crate) dialect: Dialect,
    pub(crate) compiler: CompilerOptions,
    /// The run's, with what the flags change.
    pub(crate) settings: Settings,
    /// Files and expressions; none means standard input.
    pub(crate) inputs: Vec<String>,
    pub(crate) output: Option<PathBuf>,
    /// Where `--export` writes the script as a program.
    pub(crate) export: Option<PathBuf>,
    pub(crate) library_dirs: Vec<PathBuf>,
    pub(crate) libraries: Vec<String>,
    /// The files of `--link`.
    pub(crate) linked: Vec<String>,
    pub(crate) optimization: u8,
    /// The architectures to choose among.
    pub(crate) gpu_archs: Vec<String>,
    pub(crate) verify: bool,
    pub(crate) no_logo: bool,
    pub(crate) no_printing: bool,
    pub(crate) meta_prefix: String,
    /// Under `warplit run`, the program's arguments.
    pub(crate) program: Option<Vec<OsString>>,
    /// As they were given.
    arguments: Vec<String>,
    /// What `-p` names, and then what that lists.
    database_path: Option<PathBuf>,
    database: Vec<database::Entry>,
    language_flag: Option<Language>,
    math: nvcc::MathFlags,
    /// Those of nvcc's flags that set a field.
    nvcc_flags: Vec<String>,
    /// The flags of sanitizers and profiles.
    instrumentation: Vec<String>,
    uses_openmp: bool,
    verify_flags: Vec<String>,
}

fn read_text(path: &Path) -> Result<String, UsageError> {
    let text = std::fs::read_to_string(path)
        .map_err(|why| UsageError::Unreadable(path.into(), why.to_string()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

impl Options {
    /// The compilers' options, with what the dialect adds.
    pub(crate) fn for_compilers(&self) -> CompilerOptions {
        let mut compiler = self.compiler.clone();
        let own = self.dialect.clang_flags().iter().map(ToString::to_string);
        compiler.clang_flags.splice(..0, own);
        compiler.host_flags.extend(self.sanitizer_flags());
        compiler.cuda.clang_rules |= self.dialect == Dialect::Cling1;
        // Only the CPU device reads them.
        compiler.cuda.line_tables &= self.settings.device == crate::DeviceChoice::Cpu;
        compiler.comparison_notes = self.dialect.notes_printed_comparisons();
        compiler
    }

    /// Whether the code is for nvcc, so that the interpreter runs none of it.
    pub(crate) fn is_for_nvcc(&self) -> bool {
        self.export.is_some() || self.settings.compiler == crate::Compiler::Nvcc
    }

    /// The folders of `-isystem`.
    pub(crate) fn system_folders(&self) -> impl Iterator<Item = PathBuf> {
        let flags = self.compiler.clang_flags.iter();
        flags
            .filter_map(|flag| flag.strip_prefix("-isystem"))
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from)
    }

    /// The flags that a test needs to mean what it did here, on any machine.
    pub(crate) fn flags_of_a_test(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.compiler.language != Language::Cxx {
            flags.extend(["-x".into(), self.compiler.language.name().into()]);
        }
        flags.extend(
            self.compiler
                .macros
                .iter()
                .map(|definition| match definition {
                    Macro::Define(text) => format!("-D{text}"),
                    Macro::Undefine(name) => format!("-U{name}"),
                }),
        );
        flags.extend(
            self.compiler
                .include_dirs
                .iter()
                .map(|folder| format!("-I{}", folder.display())),
        );
        flags.extend(
            self.compiler
                .forced_includes
                .iter()
                .flat_map(|file| ["-include".into(), file.clone()]),
        );
        flags.extend(
            self.library_dirs
                .iter()
                .map(|folder| format!("-L{}", folder.display())),
        );
        flags.extend(self.libraries.iter().map(|name| format!("-l{name}")));
        flags.extend(self.instrumentation.iter().cloned());
        flags.extend(self.nvcc_flags.iter().cloned());
        let host_flags = self.compiler.host_flags.iter();
        flags.extend(host_flags.map(|flag| format!("-Xcompiler={flag}")));
        let database = self.database_path.iter();
        flags.extend(database.map(|path| format!("-p={}", path.display())));
        flags.extend(self.compiler.check_pointers.then(|| "--ptrcheck".into()));
        flags.extend((self.dialect == Dialect::Cling1).then(|| "--compat=cling1".into()));
        flags.extend(self.compiler.clang_flags.iter().cloned());
        flags
    }
}
