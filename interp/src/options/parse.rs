//! The command line of `warplit repl`: Clang's flags with cling's among them, so not for clap.

use std::path::PathBuf;

use super::{Action, LANGUAGES, Language, Macro, Options};
use crate::device::CHOICE_VARIABLE;
use crate::dialect::Dialect;
use crate::records::{Judge, Side};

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
    fn value(&mut self, name: &str, joiner: &str) -> Result<Option<String>, String> {
        if self.current == name {
            return self
                .rest
                .next()
                .map(Some)
                .ok_or_else(|| format!("{name} needs a value"));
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
    pub(crate) fn parse(arguments: Vec<String>, judge: &mut dyn Judge) -> Result<Self, String> {
        let mut options = Self {
            meta_prefix: ".".into(),
            ..Self::default()
        };
        if let Ok(choice) = std::env::var(CHOICE_VARIABLE) {
            options.device = choice
                .parse()
                .map_err(|why| format!("{CHOICE_VARIABLE}: {why}"))?;
        }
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
            "--cuda-host-only" => self.only_side = Some(Side::Host),
            "--cuda-device-only" => self.only_side = Some(Side::Device),
            "--ptrcheck" => self.check_pointers = true,
            "--nologo" | "-nologo" => self.no_logo = true,
            "--noruntime" | "-noruntime" => self.no_printing = true,
            "--no-cache" => self.no_cache = true,
            "-" | "-v" | "-c" => {}
            _ => return false,
        }
        true
    }

    fn take_valued(&mut self, arguments: &mut Arguments) -> Result<bool, String> {
        for name in VALUED_FLAGS {
            let Some(value) = arguments.value(name, if name.len() == 2 { "" } else { "=" })? else {
                continue;
            };
            match name {
                "--compat" => self.set_dialect(value)?,
                "--device" => self.device = value.parse()?,
                "--cuda-path" => self.cuda_path = Some(absolute(value)),
                "--cuda-gpu-arch" | "--offload-arch" => self.gpu_arch = Some(value),
                "--metastr" => self.meta_prefix = value,
                "-include" => self.forced_includes.push(value),
                "-x" => self.set_language(value)?,
                "-o" => self.output = Some(value.into()),
                "-D" => self.macros.push(Macro::Define(value)),
                "-U" => self.macros.push(Macro::Undefine(value)),
                "-I" => self.include_dirs.push(absolute(value)),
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
    ) -> Result<(), String> {
        let for_front_end = arguments.value("-Xclang", "=")?;
        let flag = for_front_end
            .clone()
            .unwrap_or_else(|| arguments.current.clone());
        if flag.starts_with("-verify") {
            self.verify = true;
            return judge.take_flag(&flag);
        }
        if for_front_end.is_some() {
            self.clang_flags.extend(["-Xclang".into(), flag]);
        } else if let Some(header) = arguments.value("-include-pch", "=")? {
            let found = self
                .include_dirs
                .iter()
                .map(|folder| folder.join(&header))
                .find(|path| path.is_file());
            let path = found
                .filter(|_| !absolute(&header).is_file())
                .unwrap_or_else(|| absolute(header));
            self.clang_flags.extend(
                [
                    "-Xclang",
                    "-include-pch",
                    "-Xclang",
                    &path.to_string_lossy(),
                ]
                .map(String::from),
            );
        } else if CLANG_FLAGS_WITH_VALUE.contains(&flag.as_str()) {
            self.clang_flags.extend(
                [flag.clone()]
                    .into_iter()
                    .chain(arguments.value(&flag, "")?),
            );
        } else if flag.starts_with('-') {
            if let Some(level) = flag.strip_prefix("-O") {
                self.optimization = level.parse().unwrap_or(2).min(3);
            }
            self.clang_flags.push(flag);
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
        self.include_dirs.extend(folders("CPATH"));
        for folder in folders(if self.language == Language::C {
            "C_INCLUDE_PATH"
        } else {
            "CPLUS_INCLUDE_PATH"
        }) {
            self.clang_flags
                .extend(["-isystem".into(), folder.to_string_lossy().into_owned()]);
        }
    }

    fn set_dialect(&mut self, name: String) -> Result<(), String> {
        self.dialect = match name.as_str() {
            "cling1" => Dialect::Cling1,
            "none" => Dialect::Warplit,
            _ => {
                return Err(format!(
                    "--compat: '{name}' is not a dialect; give cling1 or none"
                ));
            }
        };
        Ok(())
    }

    fn set_language(&mut self, name: String) -> Result<(), String> {
        let known = LANGUAGES.into_iter().find(|(known, _)| *known == name);
        self.language = known
            .ok_or_else(|| format!("-x: '{name}' is not one of c, c++, cuda and c++-header"))?
            .1;
        Ok(())
    }

    fn check(mut self) -> Result<Self, String> {
        let writes = matches!(
            self.action,
            Action::Preprocess | Action::Assembly | Action::Ir
        );
        if self.language != Language::Cuda {
            self.only_side = None;
        } else if writes && self.output.is_some() && self.only_side.is_none() {
            let why = "-o names one file, and CUDA has two outputs";
            return Err(format!("{why}; add --cuda-host-only or --cuda-device-only"));
        } else if self.action == Action::Run && self.only_side == Some(Side::Device) {
            return Err(
                "--cuda-device-only leaves nothing to run; add -E, -S, -emit-llvm or -fsyntax-only"
                    .into(),
            );
        }
        if self.output.is_some() && !writes && self.language != Language::CxxHeader {
            return Err("-o needs -E, -S or -emit-llvm".into());
        }
        Ok(self)
    }
}
