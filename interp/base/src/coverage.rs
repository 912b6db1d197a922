//! How often each line ran. Every interpreter leaves its counts in a folder, and the runner sums them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const EXTENSION: &str = "counts";

/// The counts of one source file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FileCounts {
    /// The first line and the number of calls, by symbol.
    pub functions: BTreeMap<String, (u32, u64)>,
    /// By line.
    pub lines: BTreeMap<u32, u64>,
    /// The arms of the branches of each line, in order.
    pub arms: BTreeMap<u32, BTreeMap<u32, u64>>,
}

/// The counts of all files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    files: BTreeMap<PathBuf, FileCounts>,
}

/// How many of the counts are above zero, and how many there are.
fn hits<'c>(counts: impl Iterator<Item = &'c u64>) -> (usize, usize) {
    counts.fold((0, 0), |(hit, all), &count| {
        (hit + usize::from(count > 0), all + 1)
    })
}

impl FileCounts {
    /// For lines, functions and branches.
    fn totals(&self) -> [(usize, usize); 3] {
        [
            hits(self.lines.values()),
            hits(self.functions.values().map(|(_, calls)| calls)),
            hits(self.arms.values().flat_map(BTreeMap::values)),
        ]
    }

    fn add(&mut self, other: Self) {
        for (name, (line, calls)) in other.functions {
            self.functions.entry(name).or_insert((line, 0)).1 += calls;
        }
        for (line, count) in other.lines {
            *self.lines.entry(line).or_default() += count;
        }
        for (line, arms) in other.arms {
            for (arm, count) in arms {
                *self.arms.entry(line).or_default().entry(arm).or_default() += count;
            }
        }
    }

    fn write_lcov(&self, out: &mut String) -> std::fmt::Result {
        let [lines, functions, branches] = self.totals();
        for (name, (line, calls)) in &self.functions {
            writeln!(out, "FN:{line},{name}\nFNDA:{calls},{name}")?;
        }
        writeln!(out, "FNF:{}\nFNH:{}", functions.1, functions.0)?;
        for (line, arms) in &self.arms {
            for (arm, count) in arms {
                writeln!(out, "BRDA:{line},0,{arm},{count}")?;
            }
        }
        writeln!(out, "BRF:{}\nBRH:{}", branches.1, branches.0)?;
        for (line, count) in &self.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.1, lines.0)
    }
}

impl Coverage {
    #[doc(hidden)]
    pub fn file(&mut self, path: PathBuf) -> &mut FileCounts {
        self.files.entry(path).or_default()
    }

    /// Leaves the counts in `folder`, under a name of their own.
    #[doc(hidden)]
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let text = serde_json::to_vec(self)?;
        let now = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        // A process that is killed meanwhile must leave no half of a file.
        let draft = folder.join(format!("{}-{now}", std::process::id()));
        std::fs::write(&draft, text)?;
        std::fs::rename(&draft, draft.with_extension(EXTENSION))
    }

    /// The sum of all that interpreters have left in `folder`.
    pub fn collect(folder: &Path) -> io::Result<Self> {
        let mut sum = Self::default();
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|ending| ending == EXTENSION) {
                let part: Self = serde_json::from_slice(&std::fs::read(path)?)?;
                for (file, counts) in part.files {
                    sum.file(file).add(counts);
                }
            }
        }
        Ok(sum)
    }

    /// As a tracefile of lcov's.
    pub fn to_lcov(&self) -> String {
        let mut out = String::new();
        for (path, counts) in &self.files {
            out += &format!("SF:{}\n", path.display());
            counts
                .write_lcov(&mut out)
                .expect("a string takes any text");
        }
        out
    }

    /// A row for each file, whose name is relative to `folder` if it lies there.
    pub fn to_table(&self, folder: &Path) -> String {
        let mut out = format!(
            "{:>16}{:>16}{:>16}  File\n",
            "Lines", "Functions", "Branches"
        );
        for (path, counts) in &self.files {
            for (hit, all) in counts.totals() {
                let cell = (100 * hit)
                    .checked_div(all)
                    .map(|share| format!("{hit}/{all} {share:3}%"));
                out += &format!("{:>16}", cell.as_deref().unwrap_or("-"));
            }
            let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            out += &format!("  {}\n", name.replace(char::is_control, "?"));
        }
        out
    }
}
