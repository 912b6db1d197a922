//! The interpreter's command line: the flags of Clang, nvcc and cling together, so not for clap.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use warplit_base::compiler::Compiler;
use warplit_base::records::{Judge, Side};
use warplit_base::settings::{DeviceChoice, Settings};
use warplit_clang::{Language, Macro};

use super::{Action, Options, database, nvcc};
use crate::dialect::Dialect;

/// What is wrong with a command line.
#[derive(Debug, thiserror::Error)]
pub(crate) enum UsageError {
    #[error("the argument {0:?} is not UTF-8")]
    NotUtf8(OsString),
    #[error("{0} needs a value")]
    MissingValue(String),
    #[error("{0}: '{1}' is not one of its values")]
    BadValue(String, String),
    #[error("{0} is not supported: {1}")]
    Unsupported(String, &'static str),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, String),
    #[error("more than {MAX_RESPONSE_FILES} files of flags were read; does {0} name itself?")]
    EndlessResponseFiles(String),
    #[error("name the program's files; 'warplit run --help' says how")]
    NoFiles,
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

/// What the runner puts before the arguments of `warplit run`.
pub(crate) const RUN_FLAG: &str = "--run";
const MAX_RESPONSE_FILES: usize = 256;

const VALUED_FLAGS: [&str; 15] = [
    "--checks",
    "--compiler",
    "--export",
    "--compat",
    "--device",
    "--cuda-path",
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
const CLANG_FLAGS_WITH_VALUE: [&str; 5] = [
    "-isysroot",
    "-target",
    "-mllvm",
    "-Xpreprocessor",
    "--sysroot",
];
/// The same with a path. The compilers are in another folder, so it is made absolute.
const CLANG_FLAGS_WITH_PATH: [&str; 4] = ["-isystem", "-iquote", "-idirafter", "-imacros"];

pub(super) struct Arguments<'f> {
    rest: VecDeque<String>,
    pub(super) current: String,
    /// What the paths in them are relative to.
    folder: &'f Path,
    response_files: usize,
}

impl Arguments<'_> {
    /// Makes `arguments` the next ones.
    pub(super) fn put_back(&mut self, arguments: Vec<String>) {
        arguments
            .into_iter()
            .rev()
            .for_each(|argument| self.rest.push_front(argument));
    }

    /// Drops the next argument if it passes `test`, and says whether it did.
    pub(super) fn skip_if(&mut self, test: impl Fn(&str) -> bool) -> bool {
        self.rest.front().is_some_and(|next| test(next)) && self.rest.pop_front().is_some()
    }

    /// nvcc takes lists, where Clang takes a comma as part of a path or of a macro.
    pub(super) fn items<'v>(&self, value: &'v str) -> Vec<&'v str> {
        match self.folder.join(value).exists() || value.contains('(') {
            true => vec![value],
            false => value.split(',').collect(),
        }
    }

    fn absolute(&self, path: &str) -> PathBuf {
        absolute(self.folder.join(path))
    }

    /// `path` as a file in the folder if there is one, and else as a name to search for.
    fn header(&self, path: String) -> String {
        let file = self.absolute(&path);
        if file.is_file() {
            file.to_string_lossy().into_owned()
        } else {
            path
        }
    }

    fn read_response_file(&mut self, name: &str) -> Result<(), UsageError> {
        self.response_files += 1;
        if self.response_files > MAX_RESPONSE_FILES {
            return Err(UsageError::EndlessResponseFiles(name.into()));
        }
        let path = self.folder.join(name);
        let words = shlex::split(&super::read_text(&path)?);
        self.put_back(words.ok_or(UsageError::Unreadable(path, "a quote is not closed".into()))?);
        Ok(())
    }

    /// The value of the current flag if it is `name`: after `joiner`, or in the next argument.
    pub(super) fn value(&mut self, name: &str, joiner: &str) -> Result<Option<String>, UsageError> {
        if self.current == name {
            return self
                .rest
                .pop_front()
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

pub(crate) fn as_text(arguments: Vec<OsString>) -> Result<Vec<String>, UsageError> {
    let texts = arguments.into_iter().map(OsString::into_string);
    texts.collect::<Result<_, _>>().map_err(UsageError::NotUtf8)
}

impl Options {
    pub(crate) fn parse(
        mut arguments: Vec<OsString>,
        settings: Settings,
        judge: &mut dyn Judge,
    ) -> Result<Self, UsageError> {
        let program = arguments
            .first()
            .is_some_and(|first| first == RUN_FLAG)
            .then(|| {
                arguments.remove(0);
                let end = arguments.iter().position(|argument| argument == "--");
                end.map_or_else(Vec::new, |end| arguments.drain(end..).skip(1).collect())
            });
        let mut options = Self {
            meta_prefix: ".".into(),
            settings,
            program,
            arguments: as_text(arguments)?,
            ..Self::default()
        };
        options.take_all(options.arguments.clone(), Path::new(""))?;
        options.take_environment();
        if let Some(path) = &options.database_path {
            options.database = database::read(path)?;
            options.take_database();
        }
        for flag in &options.verify_flags {
            judge.take_flag(flag).map_err(UsageError::Rejected)?;
        }
        options.choose_debug_info();
        options.check_instrumentation()?;
        options.check()
    }

    /// The paths in `arguments` are relative to `folder`.
    pub(super) fn take_all(
        &mut self,
        arguments: Vec<String>,
        folder: &Path,
    ) -> Result<(), UsageError> {
        let mut arguments = Arguments {
            rest: arguments.into(),
            current: String::new(),
            folder,
            response_files: 0,
        };
        while let Some(argument) = arguments.rest.pop_front() {
            if let Some(name) = argument.strip_prefix('@').filter(|name| !name.is_empty()) {
                arguments.read_response_file(name)?;
                continue;
            }
            arguments.current = argument;
            if !self.take_switch(&arguments.current)
                && !self.take_nvcc_flag(&mut arguments)?
                && !self.take_valued(&mut arguments)?
            {
                self.take_other(&mut arguments)?;
            }
        }
        self.compiler.math = self.math.mode();
        self.set_instrumentation_aside();
        Ok(())
    }

    fn take_switch(&mut self, flag: &str) -> bool {
        match flag {
            "--help" | "-help" | "-h" => self.action = Action::Help,
            "--version" | "-version" | "-V" => self.action = Action::Version,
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
            "-" | "-v" | "-c" | RUN_FLAG => {}
            _ => return false,
        }
        true
    }

    fn take_valued(&mut self, arguments: &mut Arguments) -> Result<bool, UsageError> {
        if let Some(path) = arguments.value("-p", "=")? {
            self.database_path = Some(arguments.absolute(&path));
            return Ok(true);
        }
        if let Some(file) = arguments.current.strip_prefix("--link=") {
            self.linked.push(file.into());
            return Ok(true);
        }
        for name in VALUED_FLAGS {
            let Some(value) = arguments.value(name, if name.len() == 2 { "" } else { "=" })? else {
                continue;
            };
            // nvcc allows `-I=DIR` and `-x=cu`.
            let joined = value.strip_prefix('=').filter(|_| name.len() == 2);
            let value = joined.map_or(value.clone(), String::from);
            let folders = || {
                arguments
                    .items(&value)
                    .into_iter()
                    .map(|item| arguments.absolute(item))
            };
            match name {
                "--compat" => self.set_dialect(value)?,
                "--device" => self.settings.device = value.parse().map_err(UsageError::Rejected)?,
                "--checks" => self.settings.checks = value.parse().map_err(UsageError::Rejected)?,
                "--compiler" => {
                    self.settings.compiler = value.parse().map_err(UsageError::Rejected)?
                }
                "--export" => self.export = Some(absolute(value)),
                "--cuda-path" => self.settings.cuda_path = Some(absolute(value)),
                "--metastr" => self.meta_prefix = value,
                "-include" => self.compiler.forced_includes.push(arguments.header(value)),
                "-x" => self.set_language(value)?,
                "-o" => self.output = Some(value.into()),
                "-D" => self.compiler.macros.push(Macro::Define(value)),
                "-U" => self.compiler.macros.push(Macro::Undefine(value)),
                "-I" => self.compiler.include_dirs.extend(folders()),
                "-L" => self.library_dirs.extend(folders()),
                _ => self
                    .libraries
                    .extend(arguments.items(&value).into_iter().map(String::from)),
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn take_other(&mut self, arguments: &mut Arguments) -> Result<(), UsageError> {
        let for_front_end = arguments.value("-Xclang", "=")?;
        let flag = for_front_end
            .clone()
            .unwrap_or_else(|| arguments.current.clone());
        if flag.starts_with("-verify") {
            self.verify = true;
            self.verify_flags.push(flag);
            return Ok(());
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
        } else if let Some(name) = CLANG_FLAGS_WITH_PATH
            .into_iter()
            .find(|name| flag.starts_with(name) && !flag[name.len()..].starts_with('-'))
        {
            let path = arguments.value(name, "")?.unwrap_or_default();
            let path = match name {
                "-imacros" => arguments.header(path),
                _ => arguments.absolute(&path).to_string_lossy().into_owned(),
            };
            self.compiler.clang_flags.push(format!("{name}{path}"));
        } else if let Some(flags) = flag.strip_prefix("-Wl,") {
            nvcc::take_linker_flags(
                self,
                flags.split(',').map(String::from).collect(),
                arguments,
            )?;
        } else if flag == "-O"
            && arguments.rest.front().is_some_and(|level| level.len() == 1)
            && self.program.is_some()
        {
            let level = arguments.rest.pop_front().unwrap_or_default();
            arguments.put_back(vec![flag + &level]);
        } else if flag.starts_with('-') {
            self.uses_openmp |= flag == "-fopenmp" || flag == "-fopenmp=libomp";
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
    pub(super) fn take_environment(&mut self) {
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
        let known = Language::named(if name == "cu" { "cuda" } else { &name });
        self.compiler.language = known.ok_or(UsageError::UnknownLanguage(name))?;
        self.language_flag = Some(self.compiler.language);
        Ok(())
    }

    fn check_program(self) -> Result<Self, UsageError> {
        match self.action {
            Action::Preprocess | Action::Assembly | Action::Ir => Err(UsageError::Unsupported(
                "a listing".into(),
                "'warplit repl' takes -E, -S and -emit-llvm",
            )),
            Action::Run | Action::SyntaxOnly if self.inputs.is_empty() => Err(UsageError::NoFiles),
            _ => Ok(self),
        }
    }

    fn check(mut self) -> Result<Self, UsageError> {
        if self.export.is_some() && self.program.is_some() {
            let why = "the files are a program already";
            return Err(UsageError::Unsupported("--export".into(), why));
        }
        if self.settings.compiler == Compiler::Nvcc && self.settings.device == DeviceChoice::Cpu {
            let why = "the CPU device cannot run what nvcc builds";
            return Err(UsageError::Unsupported("--compiler nvcc".into(), why));
        }
        if self.program.is_some() {
            self.inputs.append(&mut self.linked);
            return self.check_program();
        }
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
