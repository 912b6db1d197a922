//! A source file that is compiled on its own.

use std::path::Path;

use warplit_base::cache::{self, Cache};
use warplit_base::records::{InputId, Place};
use warplit_base::rendering::places_mut;
use warplit_base::trace;

use crate::flags::{Flags, Position};
use crate::leading::{Leading, leading_includes};
use crate::manifest::Manifest;
use crate::options::CompilerOptions;
use crate::pair::{CompileError, CompilerSource, Compilers, Outputs, has_failed};
use crate::protocol::{Environment, Input, Mode, Output};

/// Each one is a process, and few files have more in common.
const MAX_SHARED_INCLUDES: usize = 12;

/// A unit in the cache: what each side read, and what it made of that.
type Entry = (Vec<Manifest>, Outputs);

/// A file, and how to compile it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// As `__FILE__` and the diagnostics give it.
    pub path: String,
    /// With the file's language.
    pub options: CompilerOptions,
    /// The level for host code.
    pub optimization: u8,
    /// Whether source lines in its diagnostics have colours.
    pub color: bool,
}

/// The number that sets the statics of a linked file apart. It is far above any input's, and the
/// same in every run, so that the code does not depend on what came before.
pub fn file_id(path: &str) -> InputId {
    let digest = cache::key("file", &std::path::absolute(path).ok());
    let start = digest.as_bytes().first_chunk().copied().unwrap_or_default();
    InputId(u64::from_le_bytes(start) >> 16 | 1 << 48)
}

fn step_name(index: usize) -> String {
    format!("<include {index}>")
}

impl Unit {
    /// Compiles it for each side, unless the cache has it. `script` has the target.
    pub fn compile(
        &self,
        server: &dyn CompilerSource,
        script: &Flags,
        cache: Option<&Cache>,
    ) -> Result<Outputs, CompileError> {
        let (mut flags, input) = (script.for_unit(&self.options), self.input()?);
        let Some(cache) = cache else {
            return Ok(self.compile_after(server, &flags, None, &[], input)?.1);
        };
        let content = std::fs::read(&self.path)?;
        let mut includes = self.forced_includes();
        includes.extend(leading_includes(self.path.as_ref(), &content));
        let recipes = flags.recipes(&[], Position::First).0;
        let key = cache::key("unit", &(recipes, &input, &self.options.forced_includes));
        let _claim = cache.claim(key);
        let known: Option<Entry> = cache.get(key);
        let changed = known
            .iter()
            .flat_map(|(manifests, _)| manifests)
            .find_map(Manifest::changed_file);
        let why = match (changed.map(String::from), known) {
            (None, Some((_, outputs))) => {
                drop(trace::span("take cached unit").about(&self.path));
                return Ok(outputs);
            }
            (None, None) => None,
            (file, _) => file,
        };
        // A file that has been edited will be again, so its headers are worth keeping. Otherwise
        // they are worth sharing only if other files are being compiled.
        flags.persists_includes = why.as_ref() == Some(&self.path);
        includes.truncate(match flags.persists_includes || server.is_shared() {
            true => MAX_SHARED_INCLUDES,
            false => 0,
        });
        let why = why.map_or("not seen with these flags".into(), |file| file + " changed");
        let _span = trace::span("compile unit").about(format_args!("{}: {why}", self.path));
        let (mut manifests, outputs) =
            self.compile_after(server, &flags, Some(cache), &includes, input)?;
        let reads_clock = outputs.iter().any(|(_, output)| output.report.reads_clock);
        let is_same_file = std::fs::read(&self.path).is_ok_and(|now| now == content);
        if is_same_file && !manifests.is_empty() && !has_failed(&outputs) && !reads_clock {
            // A shared include was not looked for beside the file, where one may appear.
            let names = includes
                .iter()
                .filter_map(|include| include.text.split('"').nth(1));
            let places = names.map(|name| Path::new(&self.path).with_file_name(name));
            places.for_each(|place| manifests[0].note_if_missing(&place));
            cache.put(key, &(manifests, &outputs));
        }
        Ok(outputs)
    }

    fn input(&self) -> std::io::Result<Input> {
        let environment = Environment {
            folder: std::env::current_dir()?.into(),
            variables: Vec::new(),
        };
        Ok(Input {
            id: file_id(&self.path),
            name: self.path.clone(),
            first_line: 1,
            mode: Mode::Unit,
            optimization: self.optimization,
            color: self.color,
            environment: Path::new(&self.path).is_relative().then_some(environment),
            ..Input::default()
        })
    }

    fn forced_includes(&self) -> Vec<Leading> {
        let include = |file| Leading {
            text: format!("#include \"{file}\""),
            line: 0,
            end: 0,
        };
        self.options.forced_includes.iter().map(include).collect()
    }

    /// Starts from a checkpoint that has read as many of `includes` as can be shared.
    fn compile_after(
        &self,
        server: &dyn CompilerSource,
        flags: &Flags,
        cache: Option<&Cache>,
        includes: &[Leading],
        mut input: Input,
    ) -> Result<Entry, CompileError> {
        let step = |(index, include): (usize, &Leading)| Input {
            id: InputId(index as u64 + 1),
            name: step_name(index),
            first_line: 1,
            text: include.text.clone().into(),
            mode: Mode::UnitStart,
            optimization: self.optimization,
            ..Input::default()
        };
        let steps: Vec<_> = includes.iter().enumerate().map(step).collect();
        let mut opening = Compilers::start(server, flags, cache, &steps)?;
        let Some(mut compilers) = opening.compilers else {
            return Ok((Vec::new(), opening.outputs));
        };
        if let Some(rest) = opening.rest {
            let folders = rest.include_paths.clone();
            let mut outputs = compilers.compile(rest)?;
            if has_failed(&outputs) {
                return Ok((Vec::new(), outputs));
            }
            let earlier = opening.outputs.iter_mut();
            let manifests = earlier.filter_map(|(_, output)| output.manifest.as_mut());
            for (manifest, (_, output)) in manifests.zip(&mut outputs) {
                manifest.note_new_folders(&folders);
                manifest.absorb(output);
            }
        }
        let shared = &includes[..opening.includes];
        let unshared = self.forced_includes().into_iter().skip(shared.len());
        input.text = String::from_iter(unshared.map(|include| include.text + "\n")).into();
        input.skipped_bytes = shared.last().map_or(0, |include| include.end);
        let (mut manifests, mut outputs) = (Vec::new(), compilers.compile(input)?);
        for (side, output) in &mut outputs {
            let earlier = opening.outputs.extract_if(.., |(own, _)| own == side);
            for (_, earlier) in earlier.collect::<Vec<_>>().into_iter().rev() {
                manifests.extend(self.prepend(earlier, shared, output));
            }
            if let Some(manifest) = manifests.last_mut() {
                manifest.absorb(output);
            }
            output
                .files
                .iter_mut()
                .for_each(|file| file.content = Vec::new());
            output.package.file = Some(self.path.clone());
        }
        // Compilers that no checkpoint gave do not say what they had read.
        if manifests.len() != outputs.len() {
            manifests.clear();
        }
        Ok((manifests, outputs))
    }

    /// Puts what a shared include gave before the unit's own, as if the file had read it.
    fn prepend(
        &self,
        mut earlier: Output,
        shared: &[Leading],
        own: &mut Output,
    ) -> Option<Manifest> {
        let diagnostics = earlier
            .report
            .diagnostics
            .iter_mut()
            .chain(&mut own.report.diagnostics);
        for place in diagnostics.flat_map(places_mut) {
            if let Some((_, include)) = shared
                .iter()
                .enumerate()
                .find(|&(index, _)| place.file == step_name(index))
            {
                *place = Place::line_of(&self.path, include.line);
            }
        }
        own.report
            .diagnostics
            .splice(..0, earlier.report.diagnostics);
        own.report.comments.splice(..0, earlier.report.comments);
        own.files.splice(..0, earlier.files);
        earlier.manifest
    }
}
