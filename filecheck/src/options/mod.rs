//! FileCheck's command line. LLVM's option syntax (`-long`, `-flag=false`, `-DX` but not `-D X`)
//! is not one that clap can express.

mod error;
mod words;

use crate::posix::Flags;
use crate::text::is_word;
use error::OptionError;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) const HELP: &str = include_str!("help.txt");

/// Options that every LLVM tool has, and that change nothing in a verdict.
const IGNORED_FLAGS: &str = "debug-counter-break-on-last disable-symbolication print-all-options \
    print-debug-counter print-debug-counter-queries print-options sort-timers stats stats-json \
    track-memory";

/// When an option is given twice, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dump {
    #[default]
    Never,
    Fail,
    Always,
    Help,
}

/// When an option is given twice, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Debug, Default)]
pub(crate) struct CheckOptions {
    pub(crate) check_file: Option<PathBuf>,
    pub(crate) input_file: Option<PathBuf>,
    pub(crate) check_prefixes: Vec<String>,
    pub(crate) comment_prefixes: Vec<String>,
    /// No check prefix was given, so the one in use is `CHECK`.
    pub(crate) default_prefix: bool,
    pub(crate) implicit_check_not: Vec<Vec<u8>>,
    pub(crate) definitions: Vec<Vec<u8>>,
    pub(crate) allow_dag_overlap: bool,
    pub(crate) allow_empty: bool,
    pub(crate) allow_unused_prefixes: bool,
    pub(crate) enable_var_scope: bool,
    pub(crate) ignore_case: bool,
    pub(crate) match_full_lines: bool,
    pub(crate) strict_whitespace: bool,
    pub(crate) strict: bool,
    pub(crate) verbosity: u8,
    pub(crate) color: Option<bool>,
    pub(crate) dump: Dump,
    pub(crate) dump_filter: Option<DumpFilter>,
    pub(crate) dump_context: Option<usize>,
    pub(crate) help: bool,
    pub(crate) version: bool,
}

impl CheckOptions {
    /// Parses `defaults`, the value of `FILECHECK_OPTS`, and then `arguments`.
    pub(crate) fn parse(
        defaults: &OsStr,
        arguments: &[OsString],
        directory: &Path,
    ) -> Result<Self, OptionError> {
        let mut all = Vec::new();
        let arguments = arguments
            .iter()
            .map(|argument| argument.as_bytes().to_vec());
        for word in words::split(defaults.as_bytes())
            .into_iter()
            .chain(arguments)
        {
            words::expand(word, directory, &mut Vec::new(), &mut all)?;
        }
        let mut options = Self::default();
        let mut words = all.iter().map(Vec::as_slice);
        while let Some(word) = words.next() {
            match without_dashes(word) {
                _ if word == b"--" => words.try_for_each(|word| options.set_check_file(word))?,
                Some(option) => {
                    let applied = options.apply(option, &mut words);
                    applied.map_err(|reason| OptionError::Invalid {
                        option: word.into(),
                        reason,
                    })?;
                }
                None => options.set_check_file(word)?,
            }
        }
        options.default_prefix = options.check_prefixes.is_empty();
        if options.default_prefix {
            options.check_prefixes.push("CHECK".into());
        }
        if options.comment_prefixes.is_empty() {
            options.comment_prefixes = vec!["COM".into(), "RUN".into()];
        }
        Ok(options)
    }

    fn set_check_file(&mut self, word: &[u8]) -> Result<(), OptionError> {
        match self.check_file.replace(OsStr::from_bytes(word).into()) {
            None => Ok(()),
            Some(first) => Err(OptionError::TwoCheckFiles(first, word.into())),
        }
    }

    /// Applies `option`, given without its dashes. Its value may be the next of `words`.
    fn apply<'a>(
        &mut self,
        option: &'a [u8],
        words: &mut impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), &'static str> {
        let mut halves = option.splitn(2, |&byte| byte == b'=');
        let name = String::from_utf8_lossy(halves.next().unwrap_or_default());
        let attached = halves.next();
        if let Some(flag) = self.flag(&name) {
            *flag = boolean(attached)?;
            return Ok(());
        }
        let mut value = || attached.or_else(|| words.next()).ok_or("requires a value");
        let list = |value| {
            String::from_utf8_lossy(value)
                .split(',')
                .map(String::from)
                .collect::<Vec<_>>()
        };
        match &*name {
            "check-prefix" => self
                .check_prefixes
                .push(String::from_utf8_lossy(value()?).into()),
            "check-prefixes" => self.check_prefixes.extend(list(value()?)),
            "comment-prefixes" => self.comment_prefixes.extend(list(value()?)),
            "implicit-check-not" => self.implicit_check_not.push(value()?.into()),
            "input-file" => self.input_file = Some(OsStr::from_bytes(value()?).into()),
            "dump-input" => self.dump = self.dump.max(dump(value()?)?),
            "dump-input-filter" => {
                self.dump_filter = self.dump_filter.max(Some(dump_filter(value()?)?))
            }
            "dump-input-context" => {
                self.dump_context = self.dump_context.max(Some(number(value()?)?))
            }
            "color" if attached == Some(b"") => self.color = Some(true),
            "color" => self.color = Some(boolean(attached)?),
            "v" | "vv" => {
                self.verbosity = self
                    .verbosity
                    .max(u8::from(boolean(attached)?) * name.len() as u8)
            }
            "h" | "help" | "help-hidden" | "help-list" | "help-list-hidden"
                if attached.is_none() =>
            {
                self.help = true
            }
            "version" if attached.is_none() => self.version = true,
            "rng-seed" => drop(number(value()?)?),
            "crash-diagnostics-dir" | "info-output-file" => drop(value()?),
            _ if IGNORED_FLAGS.split(' ').any(|known| known == name) => drop(boolean(attached)?),
            _ => return self.apply_grouped(option),
        }
        Ok(())
    }

    /// Applies one-letter options that share a dash, as in `-vDX=1`.
    fn apply_grouped(&mut self, mut letters: &[u8]) -> Result<(), &'static str> {
        while let Some(letter) = letters.split_off_first() {
            match letter {
                b'v' => self.verbosity = (self.verbosity + 1).min(2),
                b'h' if letters.iter().all(|letter| b"vh".contains(letter)) => self.help = true,
                b'D' if letters.is_empty() => {
                    return Err("takes its value with no space: -DNAME=VALUE");
                }
                b'D' => self.definitions.push(std::mem::take(&mut letters).into()),
                _ => return Err("is unknown; see --help"),
            }
        }
        Ok(())
    }

    fn flag(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "allow-deprecated-dag-overlap" => &mut self.allow_dag_overlap,
            "allow-empty" => &mut self.allow_empty,
            "allow-unused-prefixes" => &mut self.allow_unused_prefixes,
            "enable-var-scope" => &mut self.enable_var_scope,
            "ignore-case" => &mut self.ignore_case,
            "match-full-lines" => &mut self.match_full_lines,
            "strict" => &mut self.strict,
            "strict-whitespace" => &mut self.strict_whitespace,
            _ => return None,
        })
    }

    pub(crate) fn validate_prefixes(&self) -> Result<(), OptionError> {
        let mut seen = rustc_hash::FxHashSet::default();
        for prefix in self.check_prefixes.iter().chain(&self.comment_prefixes) {
            let rule = if prefix.is_empty() {
                "must not be the empty string"
            } else if !prefix.bytes().all(is_word) {
                "must contain only letters, digits, hyphens and underscores"
            } else if !seen.insert(prefix) {
                "must be unique among check and comment prefixes"
            } else {
                continue;
            };
            return Err(OptionError::Prefix {
                prefix: prefix.clone(),
                rule,
            });
        }
        Ok(())
    }

    /// Whether the blanks at each end of a pattern are part of it.
    pub(crate) fn keeps_pattern_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    pub(crate) fn regex_flags(&self) -> Flags {
        Flags {
            ignore_case: self.ignore_case,
            by_line: true,
        }
    }
}

/// The prefixes that `--check-prefix` and `--check-prefixes` name among `words`.
///
/// Words that are not FileCheck's options are skipped, so `words` may be a whole command or only
/// part of one. The default prefix is not added, and no `@file` is read.
///
/// ```
/// let words = ["FileCheck", "%s", "-check-prefix", "A", "--unknown", "--check-prefixes=B,C"];
/// assert_eq!(warplit_filecheck::check_prefixes(words), ["A", "B", "C"]);
/// ```
pub fn check_prefixes<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut options = CheckOptions::default();
    let mut words = words.into_iter().map(str::as_bytes);
    while let Some(word) = words.next() {
        if let Some(option) = without_dashes(word) {
            let _ = options.apply(option, &mut words);
        }
    }
    options.check_prefixes
}

/// `None` if `word` is not an option.
fn without_dashes(word: &[u8]) -> Option<&[u8]> {
    word.strip_prefix(b"--")
        .or(word.strip_prefix(b"-"))
        .filter(|option| !option.is_empty())
}

fn boolean(value: Option<&[u8]>) -> Result<bool, &'static str> {
    match value.unwrap_or_default() {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
        _ => Err("takes true or false"),
    }
}

fn number(value: &[u8]) -> Result<usize, &'static str> {
    let text = String::from_utf8_lossy(value);
    let parsed = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |hex| usize::from_str_radix(hex, 16));
    parsed.map_err(|_| "takes a whole number")
}

fn dump(value: &[u8]) -> Result<Dump, &'static str> {
    match value {
        b"never" => Ok(Dump::Never),
        b"fail" => Ok(Dump::Fail),
        b"always" => Ok(Dump::Always),
        b"help" => Ok(Dump::Help),
        _ => Err("takes never, fail, always or help"),
    }
}

fn dump_filter(value: &[u8]) -> Result<DumpFilter, &'static str> {
    match value {
        b"error" => Ok(DumpFilter::Error),
        b"annotation" => Ok(DumpFilter::Annotation),
        b"annotation-full" => Ok(DumpFilter::AnnotationFull),
        b"all" => Ok(DumpFilter::All),
        _ => Err("takes error, annotation, annotation-full or all"),
    }
}
