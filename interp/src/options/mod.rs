//! The settings of one `warplit repl`.

mod parse;

use std::path::PathBuf;

use crate::device::DeviceChoice;
use crate::dialect::Dialect;
use crate::records::Side;

pub(crate) const USAGE: &str = include_str!("usage.txt");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    #[default]
    Cxx,
    Cuda,
    CxxHeader,
}

const LANGUAGES: [(&str, Language); 4] = [
    ("c", Language::C),
    ("c++", Language::Cxx),
    ("cuda", Language::Cuda),
    ("c++-header", Language::CxxHeader),
];

impl Language {
    pub(crate) fn name(self) -> &'static str {
        LANGUAGES
            .into_iter()
            .find(|&(_, language)| language == self)
            .map_or("", |(name, _)| name)
    }
}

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

#[derive(Clone, Debug)]
pub(crate) enum Macro {
    /// `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    Define(String),
    Undefine(String),
}

impl Macro {
    pub(crate) fn name(&self) -> &str {
        let (Self::Define(text) | Self::Undefine(text)) = self;
        text.split(['=', '(']).next().unwrap_or_default()
    }

    pub(crate) fn directive(&self) -> String {
        match self {
            Self::Undefine(name) => format!("#undef {name}\n"),
            Self::Define(text) => {
                let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                // The empty line keeps a final backslash from swallowing the next directive.
                format!(
                    "#define {name} {}\n\n",
                    value.lines().next().unwrap_or_default()
                )
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) action: Action,
    pub(crate) dialect: Dialect,
    pub(crate) language: Language,
    /// Files and expressions; none means standard input.
    pub(crate) inputs: Vec<String>,
    pub(crate) output: Option<PathBuf>,
    pub(crate) macros: Vec<Macro>,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) forced_includes: Vec<String>,
    pub(crate) library_dirs: Vec<PathBuf>,
    pub(crate) libraries: Vec<String>,
    pub(crate) clang_flags: Vec<String>,
    pub(crate) optimization: u8,
    pub(crate) cuda_path: Option<PathBuf>,
    pub(crate) gpu_arch: Option<String>,
    pub(crate) only_side: Option<Side>,
    pub(crate) device: DeviceChoice,
    pub(crate) verify: bool,
    pub(crate) check_pointers: bool,
    pub(crate) no_logo: bool,
    pub(crate) no_printing: bool,
    pub(crate) no_cache: bool,
    pub(crate) meta_prefix: String,
}

impl Options {
    /// Ours cannot be written on top of it, and the manifest would not know what it read.
    pub(crate) fn has_own_precompiled_header(&self) -> bool {
        self.clang_flags.iter().any(|flag| flag == "-include-pch")
    }

    /// The flags that a test needs to mean what it did here, on any machine.
    pub(crate) fn flags_of_a_test(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.language != Language::Cxx {
            flags.extend(["-x".into(), self.language.name().into()]);
        }
        flags.extend(self.macros.iter().map(|definition| match definition {
            Macro::Define(text) => format!("-D{text}"),
            Macro::Undefine(name) => format!("-U{name}"),
        }));
        flags.extend(
            self.include_dirs
                .iter()
                .map(|folder| format!("-I{}", folder.display())),
        );
        flags.extend(
            self.forced_includes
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
        flags.extend(self.check_pointers.then(|| "--ptrcheck".into()));
        flags.extend((self.dialect == Dialect::Cling1).then(|| "--compat=cling1".into()));
        flags.extend(self.clang_flags.iter().cloned());
        flags
    }

    pub(crate) fn compiles(&self, side: Side) -> bool {
        self.only_side.is_none_or(|only| only == side)
    }
}
