//! `diff`, with the options of lit's. Differences are always shown in unified form.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use regex::bytes::Regex;

use super::Call;

/// After this long the diff shown may not be the shortest. The verdict does not depend on it.
const TIME_BUDGET: Duration = Duration::from_millis(500);

#[derive(Parser)]
#[command(args_override_self = true)]
struct DiffOptions {
    #[arg(short = 'w')]
    ignore_all_space: bool,
    #[arg(short = 'b')]
    ignore_space_change: bool,
    #[arg(short = 'I', allow_hyphen_values = true)]
    ignore_lines: Option<Regex>,
    #[arg(short = 'u')]
    _unified: bool,
    #[arg(short = 'U', default_value_t = 3, allow_hyphen_values = true)]
    context: usize,
    #[arg(short)]
    recursive: bool,
    #[arg(long)]
    strip_trailing_cr: bool,
    old: PathBuf,
    new: PathBuf,
}

pub(super) fn run(call: &mut Call) -> Result<u8> {
    // lit's `diff` is a program, so `not` accepts its refusal of an option.
    let options =
        DiffOptions::try_parse_from(call.args).map_err(|error| crate::UsageError::from(&error))?;
    options
        .compare(call, &options.old, &options.new)
        .map(u8::from)
}

impl DiffOptions {
    /// Whether the two differ.
    fn compare(&self, call: &mut Call, old: &Path, new: &Path) -> Result<bool> {
        match [old, new].map(|path| self.recursive && call.cwd.join(path).is_dir()) {
            [true, true] => self.compare_folders(call, old, new),
            [false, false] => self.compare_files(call, old, new),
            _ => {
                let (old, new) = (old.display(), new.display());
                writeln!(call.stdout, "Only one of {old} and {new} is a folder")?;
                Ok(true)
            }
        }
    }

    fn compare_folders(&self, call: &mut Call, old: &Path, new: &Path) -> Result<bool> {
        let names = |folder: &Path| {
            call.cwd
                .join(folder)
                .read_dir()?
                .map(|entry| Ok(entry?.file_name()))
                .collect::<Result<BTreeSet<_>>>()
        };
        let (old_names, new_names) = (names(old)?, names(new)?);
        let mut differ = old_names != new_names;
        for name in old_names.union(&new_names) {
            match (old_names.contains(name), new_names.contains(name)) {
                (true, true) => differ |= self.compare(call, &old.join(name), &new.join(name))?,
                (in_old, _) => writeln!(
                    call.stdout,
                    "Only in {}: {}",
                    if in_old { old } else { new }.display(),
                    name.display()
                )?,
            }
        }
        Ok(differ)
    }

    fn compare_files(&self, call: &mut Call, old: &Path, new: &Path) -> Result<bool> {
        let (old_bytes, new_bytes) = (call.read(old)?, call.read(new)?);
        let (old_text, new_text) = (self.normalize(&old_bytes), self.normalize(&new_bytes));
        if old_text == new_text {
            return Ok(false);
        }
        let (old_text, new_text) = (
            String::from_utf8_lossy(&old_text),
            String::from_utf8_lossy(&new_text),
        );
        let (old, new) = (old.display().to_string(), new.display().to_string());
        if old_text == new_text {
            writeln!(call.stdout, "Binary files {old} and {new} differ")?;
        } else {
            let diff = similar::TextDiff::configure()
                .timeout(TIME_BUDGET)
                .diff_lines(&*old_text, &*new_text);
            write!(
                call.stdout,
                "{}",
                diff.unified_diff()
                    .context_radius(self.context)
                    .header(&old, &new)
            )?;
        }
        Ok(true)
    }

    fn normalize<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        if !(self.ignore_all_space
            || self.ignore_space_change
            || self.strip_trailing_cr
            || self.ignore_lines.is_some())
        {
            return text.into();
        }
        let is_ignored = |line: &[u8]| {
            self.ignore_lines
                .as_ref()
                .and_then(|regex| regex.find(line.strip_suffix(b"\n").unwrap_or(line)))
                .is_some_and(|found| found.start() == 0)
        };
        let mut result = Vec::new();
        for line in text
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| !is_ignored(line))
        {
            if self.ignore_all_space || self.ignore_space_change {
                let words: Vec<_> = line
                    .split(u8::is_ascii_whitespace)
                    .filter(|word| !word.is_empty())
                    .collect();
                result.extend(words.join(if self.ignore_all_space {
                    &b""[..]
                } else {
                    b" "
                }));
                result.push(b'\n');
            } else if let Some(start) = line
                .strip_suffix(b"\r\n")
                .filter(|_| self.strip_trailing_cr)
            {
                result.extend([start, b"\n"].concat());
            } else {
                result.extend(line);
            }
        }
        result.into()
    }
}
