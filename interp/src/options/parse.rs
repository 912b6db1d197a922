//! The command line of `warplit repl`: Clang's flags with cling's among them, so not for clap.

use std::path::PathBuf;

use warplit_base::records::{Judge, Side};
use warplit_base::settings::Settings;
use warplit_clang::{Language, Macro};

use super::{Action, Options};
use crate::dialect::Dialect;

/// What is wrong with a command line.
#[derive(Debug, thiserror::Error)]
pub(crate) enum UsageError {
    #[error("the argument {0:?} is not UTF-8")]
    NotUtf8(std::ffi::OsString),
    #[error("{0} needs a value")]
    MissingValue(String),
    /// The judge or the device's parser has said why.
    #[error("{0}")]
    Rejected(String),
    #[error("--compat: '{0}' is not a dialect; give cling1 or none")]
    UnknownDialect(String),
    #[error("-x: '{0}' is not one of c, c++, cuda and c++-header")]
    UnknownLanguage(String),
    #[error(
        "-o names one file, and CUDA has two outputs; add --cuda-host-only or --cuda-device-only"
    )]
    TwoOutputs,
    #[error("--cuda-device-only leaves nothing to run; add -E, -S, -emit-llvm or -fsyntax-only")]
    NothingToRun,
    #[error("-o needs -E, -S or -emit-llvm")]
    NothingToWrite,
}

const VALUED_FLAGS: [&str; 14] = [
    "--compat",
    "--device",
    "--cuda-path",
    "--cuda-gpu-arch",
    "--offload-arch",
    "--metastr",
    "-include",
    "-x",
    "-o",
    "-D",
    "-U",
    "-I",
    "-L",
    "-l",
];
/// Flags that we pass on to Clang with the argument after them.
const CLANG_FLAGS_WITH_VALUE: [&str; 9] = [
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-imacros",
    "-target",
    "-mllvm",
    "-Xpreprocessor",
    "--sysroot",
];

struct Arguments {
    rest: std::vec::IntoIter<String>,
    current: String,
}

impl Arguments {
    /// The value of the current flag if it is `name`: after `joiner`, or in the next argument.
    fn value(&mut self, name: &str, joiner: &str) -> Result<Option<String>, UsageError> {
        if self.current == name {
            return self
                .rest
                .next()
                .map(Some)
                .ok_or_else(|| UsageError::MissingValue(name.into()));
        }
        Ok(self
            .current
            .strip_prefix(name)
            .and_then(|rest| rest.strip_prefix(joiner))
            .map(String::from))
    }
}

fn absolute(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    std::path::absolute(&path).unwrap_or(path)
}

impl Options {
    pub(crate) fn parse(
        arguments: Vec<String>,
        settings: Settings,
        judge: &mut dyn Judge,
    ) -> Result<Self, UsageError> {
        let mut options = Self {
            meta_prefix: ".".into(),
            settings,
            ..Self::default()
        };
        let mut arguments = Arguments {
            rest: arguments.into_iter(),
            current: String::new(),
        };
        while let Some(argument) = arguments.rest.next() {
            arguments.current = argument;
            if !options.take_switch(&arguments.current) && !options.take_valued(&mut arguments)? {
                options.take_other(&mut arguments, judge)?;
            }
        }
        options.take_environment();
        options.check()
    }

    fn take_switch(&mut self, flag: &str) -> bool {
        match flag {
            "--help" | "-help" | "-h" => self.action = Action::Help,
            "--version" | "-version" => self.action = Action::Version,
            "-E" => self.action = Action::Preprocess,
            "-fsyntax-only" => self.action = Action::SyntaxOnly,
            "-emit-llvm" => self.action = Action::Ir,
            "-S" if self.action == Action::Ir => {}
            "-S" => self.action = Action::Assembly,
            "--cuda-host-only" => self.compiler.only_side = Some(Side::Host),
            "--cuda-device-only" => self.compiler.only_side = Some(Side::Device),
            "--ptrcheck" => self.compiler.check_pointers = true,
            "--nologo" | "-nologo" => self.no_logo = true,
            "--noruntime" | "-noruntime" => self.no_printing = true,
            "--no-cache" => self.settings.cache = None,
            "-" | "-v" | "-c" => {}
            _ => return false,
        }
        true
    }

    fn take_valued(&mut self, arguments: &mut Arguments) -> Result<bool, UsageError> {
        for name in VALUED_FLAGS {
            let Some(value) = arguments.value(name, if name.len() == 2 { "" } else { "=" })? else {
                continue;
            };
            match name {
                "--compat" => self.set_dialect(value)?,
                "--device" => self.settings.device = value.parse().map_err(UsageError::Rejected)?,
                "--cuda-path" => self.settings.cuda_path = Some(absolute(value)),
                "--cuda-gpu-arch" | "--offload-arch" => self.gpu_arch = Some(value),
                "--metastr" => self.meta_prefix = value,
                "-include" => self.compiler.forced_includes.push(value),
                "-x" => self.set_language(value)?,
                "-o" => self.output = Some(value.into()),
                "-D" => self.compiler.macros.push(Macro::Define(value)),
                "-U" => self.compiler.macros.push(Macro::Undefine(value)),
                "-I" => self.compiler.include_dirs.push(absolute(value)),
                "-L" => self.library_dirs.push(absolute(value)),
                _ => self.libraries.push(value),
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn take_other(
        &mut self,
        arguments: &mut Arguments,
        judge: &mut dyn Judge,
    ) -> Result<(), UsageError> {
        let for_front_end = arguments.value("-Xclang", "=")?;
        let flag = for_front_end
            .clone()
            .unwrap_or_else(|| arguments.current.clone());
        if flag.starts_with("-verify") {
            self.verify = true;
            return judge.take_flag(&flag).map_err(UsageError::Rejected);
        }
        if for_front_end.is_some() {
            self.compiler.clang_flags.extend(["-Xclang".into(), flag]);
        } else if let Some(header) = arguments.value("-include-pch", "=")? {
            let found = self
                .compiler
                .include_dirs
                .iter()
                .map(|folder| folder.join(&header))
                .find(|path| path.is_file());
            let path = found
                .filter(|_| !absolute(&header).is_file())
                .unwrap_or_else(|| absolute(header));
            self.compiler.clang_flags.extend(
                [
                    "-Xclang",
                    "-include-pch",
                    "-Xclang",
                    &path.to_string_lossy(),
                ]
                .map(String::from),
            );
        } else if CLANG_FLAGS_WITH_VALUE.contains(&flag.as_str()) {
            self.compiler.clang_flags.extend(
                [flag.clone()]
                    .into_iter()
                    .chain(arguments.value(&flag, "")?),
            );
        } else if flag.starts_with('-') {
            if let Some(level) = flag.strip_prefix("-O") {
                self.optimization = level.parse().unwrap_or(2).min(3);
            }
            self.compiler.clang_flags.push(flag);
        } else {
            self.inputs.push(flag);
        }
        Ok(())
    }

    /// The compilers have no environment, so what Clang would read there becomes flags.
    fn take_environment(&mut self) {
        let folders = |name| {
            let list = std::env::var_os(name).filter(|list| !list.is_empty());
            list.iter()
                .flat_map(std::env::split_paths)
                .map(absolute)
                .collect::<Vec<_>>()
        };
        self.compiler.include_dirs.extend(folders("CPATH"));
        for folder in folders(if self.compiler.language == Language::C {
            "C_INCLUDE_PATH"
        } else {
            "CPLUS_INCLUDE_PATH"
        }) {
            self.compiler
                .clang_flags
                .extend(["-isystem".into(), folder.to_string_lossy().into_owned()]);
        }
    }

    fn set_dialect(&mut self, name: String) -> Result<(), UsageError> {
        self.dialect = match name.as_str() {
            "cling1" => Dialect::Cling1,
            "none" => Dialect::Warplit,
            _ => return Err(UsageError::UnknownDialect(name)),
        };
        Ok(())
    }

    fn set_language(&mut self, name: String) -> Result<(), UsageError> {
        self.compiler.language = Language::named(&name).ok_or(UsageError::UnknownLanguage(name))?;
        Ok(())
    }

    fn check(mut self) -> Result<Self, UsageError> {
        let writes = matches!(
            self.action,
            Action::Preprocess | Action::Assembly | Action::Ir
        );
        if self.compiler.language != Language::Cuda {
            self.compiler.only_side = None;
        } else if writes && self.output.is_some() && self.compiler.only_side.is_none() {
            return Err(UsageError::TwoOutputs);
        } else if self.action == Action::Run && self.compiler.only_side == Some(Side::Device) {
            return Err(UsageError::NothingToRun);
        }
        if self.output.is_some() && !writes && self.compiler.language != Language::CxxHeader {
            return Err(UsageError::NothingToWrite);
        }
        if self.compiler.has_own_precompiled_header() {
            self.settings.cache = None;
        }
        Ok(self)
    }
}
