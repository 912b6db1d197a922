//! From the interpreter's options to Clang's command lines and the prelude.

use std::path::{Path, PathBuf};

use crate::frontend::HEADER_FOLDER;
use crate::leading::included;
use crate::options::{CompilerOptions, Language, Macro};
use crate::protocol::{IncludePath, Input, Mode, Recipe, Setup};
use warplit_base::records::Side;
use warplit_base::target::Target;

/// Flags with these beginnings name no file, so they mean the same in every folder.
const PLACELESS: [&str; 9] = [
    "-std=",
    "-W",
    "-w",
    "-O",
    "-m",
    "-g",
    "-pedantic",
    "-pthread",
    "-f",
];

const CLING_MACROS: &str = "#define __CLING__ 1
#define __CLING__clang__ __clang_major__
#if __cplusplus >= 201103L
#define __CLING__CXX11 1
#endif
#if __cplusplus >= 201402L
#define __CLING__CXX14 1
#endif
#if __cplusplus >= 201703L
#define __CLING__CXX17 1
#endif
#ifndef CLING_EXPORT
#define CLING_EXPORT
#endif
";
const PRELUDE: &str = "#include <warplit/prelude.h>\n";

const TRIVIAL_INCLUDE_BYTES: u64 = 16 << 10;

/// Where a script's additions, its `-D` and `-I`, go among its first inputs. What comes before
/// them is shared with scripts that have others, once it is shown that they could not affect it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    First,
    /// After the prelude, and this many includes.
    After(usize),
}

/// What each side's compiler starts with.
pub struct Flags {
    setups: Vec<Setup>,
    macros: Vec<Macro>,
    include_paths: Vec<IncludePath>,
    forced_includes: Vec<String>,
    /// The lines that the compilers start with.
    own_lines: String,
    prelude: &'static str,
    pub(crate) is_for_unit: bool,
    /// Whether a checkpoint that has read includes is written to the cache.
    pub(crate) persists_includes: bool,
    resource_dir: PathBuf,
    target: Option<Target>,
    /// The working folder, if some flag that we pass on unread may depend on it.
    folder: Option<PathBuf>,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Flags {
    /// `quoted` are the folders in which `#include "..."` looks first.
    pub fn new(
        options: &CompilerOptions,
        resource_dir: &Path,
        target: Option<&Target>,
        quoted: &[PathBuf],
    ) -> Self {
        let setup = |side| Setup {
            side,
            arguments: arguments(options, resource_dir, target, side),
            check_pointers: options.check_pointers,
            comparison_notes: options.comparison_notes,
            resumed: None,
            nvcc_rules: options.language == Language::Cuda && !options.cuda.clang_rules,
        };
        let path = |angled| {
            move |folder: &PathBuf| IncludePath {
                folder: text(folder),
                angled,
            }
        };
        let placeless = |flag: &String| {
            PLACELESS.iter().any(|start| flag.starts_with(start)) && !flag.contains(['/', '.', ','])
        };
        Self {
            setups: options.sides().map(setup).collect(),
            macros: options.macros.clone(),
            include_paths: quoted
                .iter()
                .map(path(false))
                .chain(options.include_dirs.iter().map(path(true)))
                .collect(),
            forced_includes: options.forced_includes.clone(),
            own_lines: CLING_MACROS.to_owned() + &cuda_lines(options, target),
            prelude: PRELUDE,
            is_for_unit: false,
            persists_includes: true,
            resource_dir: resource_dir.into(),
            target: target.cloned(),
            folder: (!options.clang_flags.iter().all(placeless))
                .then(|| std::env::current_dir().unwrap_or_default()),
        }
    }

    /// The flags for a unit that is linked with this script, which has no part in the prompt. Its
    /// forced includes are left to the caller.
    pub(crate) fn for_unit(&self, options: &CompilerOptions) -> Self {
        let target = self.target.as_ref();
        let mut flags = Self::new(options, &self.resource_dir, target, &[]);
        flags.is_for_unit = true;
        flags.forced_includes.clear();
        (flags.own_lines, flags.prelude) = (cuda_lines(options, target), "");
        if flags.has_nvcc_rules() {
            flags.prelude = "#include <warplit/cuda/implicit.h>\n";
        }
        flags
    }

    /// Adds a `-D`.
    pub fn define(&mut self, definition: String) {
        self.macros.push(Macro::Define(definition));
    }

    /// Whether this is CUDA by nvcc's rules.
    pub fn has_nvcc_rules(&self) -> bool {
        self.setups.iter().any(|setup| setup.nvcc_rules)
    }

    /// Where the additions can go among `includes`, from the latest place, which shares most.
    pub(crate) fn positions(&self, includes: &[Input]) -> Vec<Position> {
        let is_systems = |input: &&Input| input.text.ends_with(b">") && self.find(input).is_none();
        // Each unit has headers of its own, so only the first, and heaviest, is worth the risk.
        let most = if self.is_for_unit { 1 } else { usize::MAX };
        let leading = includes.iter().take(most).take_while(is_systems).count();
        let latest =
            (leading > 0 && self.forced_includes.is_empty()).then_some(Position::After(leading));
        latest
            .into_iter()
            .chain([Position::After(0), Position::First])
            .collect()
    }

    /// Whether an include is quicker to compile than to share: a short file that includes nothing.
    pub(crate) fn is_trivial_include(&self, include: &Input) -> bool {
        let is_short = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|file| file.len() < TRIVIAL_INCLUDE_BYTES)
        };
        let text = self
            .find(include)
            .filter(is_short)
            .and_then(|path| std::fs::read_to_string(path).ok());
        text.is_some_and(|text| !text.contains("include"))
    }

    /// The file of the user's that an include names.
    pub(crate) fn find(&self, include: &Input) -> Option<PathBuf> {
        let (open, name, _) = included(std::str::from_utf8(&include.text).ok()?.trim())?;
        self.find_header(open, name)
    }

    /// The same for a name after `open`, which is a quote or a bracket.
    pub(crate) fn find_header(&self, open: char, name: &str) -> Option<PathBuf> {
        let folders = self.include_paths.iter();
        let folders = folders.filter(|path| path.angled || open == '"');
        let files = folders.map(|path| Path::new(&path.folder).join(name));
        let absolute = Some(PathBuf::from(name)).filter(|path| path.is_absolute());
        absolute
            .into_iter()
            .chain(files)
            .find(|file| file.is_file())
    }

    pub(crate) fn has_forced_includes(&self) -> bool {
        !self.forced_includes.is_empty()
    }

    /// Whether a `-D` or a `-U` names that macro.
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.macros.iter().any(|own| own.name() == name)
    }

    /// A recipe for each side, and the additions if they are left to follow it.
    pub(crate) fn recipes(
        &self,
        includes: &[Input],
        position: Position,
    ) -> (Vec<Recipe>, Option<Input>) {
        let [reserved, early, late] = self.macro_lines();
        let forced = self.forced_lines();
        let (own_text, after_prelude) = match position {
            Position::First => (early, late + &forced),
            Position::After(_) => (early + &late + &forced, String::new()),
        };
        let additions = Input {
            include_paths: self.include_paths.clone(),
            macros: (self.macros.iter().filter(|own| !is_reserved(own)))
                .map(|definition| definition.name().to_owned())
                .collect(),
            // It may come after the first lines of the unit.
            mode: if self.is_for_unit {
                Mode::UnitStart
            } else {
                Mode::Declarations
            },
            ..command_line_input(own_text)
        };
        let mut steps = vec![command_line_input(
            [&reserved, &self.own_lines, self.prelude, &after_prelude].concat(),
        )];
        steps.extend_from_slice(includes);
        let mut rest = None;
        match position {
            Position::First => steps.insert(0, additions),
            Position::After(count) if count < includes.len() || !forced.is_empty() => {
                steps.insert(count + 1, additions)
            }
            Position::After(_) => rest = Some(additions),
        }
        let recipe = |setup: &Setup| Recipe {
            setup: setup.clone(),
            steps: steps.clone(),
            folder: self.folder.clone().map(Into::into),
        };
        (self.setups.iter().map(recipe).collect(), rest)
    }

    /// For each side: a setup for a whole file, and the text to put before that file.
    pub fn whole_file(&self) -> (Vec<Setup>, String) {
        let [reserved, early, late] = self.macro_lines();
        let lead = reserved + &early + &self.own_lines + &late + &self.forced_lines();
        (
            self.setups
                .iter()
                .map(|setup| self.with_include_paths(setup))
                .collect(),
            lead,
        )
    }

    fn forced_lines(&self) -> String {
        self.forced_includes
            .iter()
            .map(|file| format!("#include \"{file}\"\n"))
            .collect()
    }

    /// The reserved macros, the others that the prelude sees, and those that come after it. A bare
    /// word such as `N` sets up none of its headers, and would break some that nvcc does not include.
    fn macro_lines(&self) -> [String; 3] {
        let mut lines: [String; 3] = Default::default();
        for own in &self.macros {
            let is_setting = own.name().contains('_') || own.name() == "NDEBUG";
            let group = match (is_reserved(own), is_setting) {
                (true, _) => 0,
                (_, true) => 1,
                _ => 2,
            };
            lines[group] += &own.directive();
        }
        lines
    }

    fn with_include_paths(&self, setup: &Setup) -> Setup {
        let mut setup = setup.clone();
        for path in &self.include_paths {
            setup.arguments.extend([
                if path.angled { "-I" } else { "-iquote" }.into(),
                path.folder.clone(),
            ]);
        }
        setup
    }
}

/// Such a name is for the headers to see, so it is part of the prelude, and no addition.
fn is_reserved(definition: &Macro) -> bool {
    definition.name().starts_with('_')
}

fn cuda_lines(options: &CompilerOptions, target: Option<&Target>) -> String {
    match target {
        Some(target) if options.language == Language::Cuda => options.cuda.prelude(target),
        _ => String::new(),
    }
}

fn command_line_input(text: String) -> Input {
    Input {
        name: "<command line>".into(),
        first_line: 1,
        text: text.into_bytes(),
        ..Input::default()
    }
}

fn arguments(
    options: &CompilerOptions,
    resource_dir: &Path,
    target: Option<&Target>,
    side: Side,
) -> Vec<String> {
    let driver = if options.language == Language::C {
        "/usr/bin/clang"
    } else {
        "/usr/bin/clang++"
    };
    let mut all: Vec<String> = Vec::new();
    let mut add =
        |arguments: &[&str]| all.extend(arguments.iter().map(|&argument| argument.into()));
    add(&[
        driver,
        "--no-default-config",
        "-resource-dir",
        &text(resource_dir),
        "-idirafter",
        HEADER_FOLDER,
    ]);
    add(&["-fno-stack-protector", "-ferror-limit=50"]);
    // Under nvcc, a plain C or C++ file finds the toolkit's headers too.
    for folder in target
        .iter()
        .flat_map(|target| &target.toolkit.include_dirs)
    {
        add(&["-isystem", &text(folder)]);
    }
    if let Some(target) = target.filter(|_| options.language == Language::Cuda) {
        all.extend(options.cuda.clang_flags(target, side));
    }
    if side == Side::Host {
        all.push("-fPIC".into());
        all.extend(options.host_flags.iter().cloned());
    } else if options
        .clang_flags
        .iter()
        .any(|flag| flag.starts_with("-fopenmp"))
    {
        // Clang gives the flag to the host alone, and both sides must see the same code. With a
        // later version, <omp.h> would need the flag.
        all.push("-D_OPENMP=201511".into());
    }
    all.extend(options.clang_flags.iter().cloned());
    if side == Side::Device {
        all.push("-O3".into());
        all.extend(options.math.clang_flags());
    }
    all.extend(options.debug.clang_flags(side));
    all.extend(["-x", options.language.name(), "script"].map(String::from));
    all
}
