//! The settings of one `warplit repl`.

mod parse;

use std::path::PathBuf;

use warplit_base::settings::Settings;
use warplit_clang::{CompilerOptions, Language, Macro};

pub(crate) use parse::UsageError;

use crate::dialect::Dialect;

pub(crate) const USAGE: &str = include_str!("usage.txt");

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
    pub(crate) library_dirs: Vec<PathBuf>,
    pub(crate) libraries: Vec<String>,
    pub(crate) optimization: u8,
    pub(crate) gpu_arch: Option<String>,
    pub(crate) verify: bool,
    pub(crate) no_logo: bool,
    pub(crate) no_printing: bool,
    pub(crate) meta_prefix: String,
}

impl Options {
    /// The compilers' options, with what the dialect adds.
    pub(crate) fn for_compilers(&self) -> CompilerOptions {
        let mut compiler = self.compiler.clone();
        let own = self.dialect.clang_flags().iter().map(ToString::to_string);
        compiler.clang_flags.splice(..0, own);
        compiler.comparison_notes = self.dialect.notes_printed_comparisons();
        compiler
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
        flags.extend(
            self.gpu_arch
                .iter()
                .map(|arch| format!("--cuda-gpu-arch={arch}")),
        );
        flags.extend(self.compiler.check_pointers.then(|| "--ptrcheck".into()));
        flags.extend((self.dialect == Dialect::Cling1).then(|| "--compat=cling1".into()));
        flags.extend(self.compiler.clang_flags.iter().cloned());
        flags
    }
}
