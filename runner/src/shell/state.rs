//! What one RUN line leaves for the next, and the commands that change it.

use std::path::{Path, PathBuf};

use crate::config::Environment;
use crate::discovery::normalize;

pub(super) struct State {
    pub(super) cwd: PathBuf,
    pub(super) environment: Environment,
    folder_stack: Vec<PathBuf>,
    /// `umask` and `ulimit` commands for `sh` to run before it becomes a program. They apply to a
    /// whole process, and this one is shared by all tests.
    pub(super) process_setup: String,
}

const ULIMIT_BLOCK_BYTES: u64 = 512;
pub(super) const STATE_COMMANDS: [&str; 6] = ["cd", "export", "popd", "pushd", "ulimit", "umask"];

impl State {
    pub(super) fn new(cwd: &Path, environment: Environment) -> Self {
        Self {
            cwd: cwd.to_owned(),
            environment,
            folder_stack: Vec::new(),
            process_setup: String::new(),
        }
    }

    pub(super) fn change(&mut self, args: &[String]) -> Result<(), String> {
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        match args[..] {
            ["cd", folder] => self.enter(folder)?,
            ["pushd", folder] => {
                self.folder_stack.push(self.cwd.clone());
                self.enter(folder)?;
            }
            ["popd"] => {
                self.cwd = self
                    .folder_stack
                    .pop()
                    .ok_or("popd: the folder stack is empty")?
            }
            ["export", assignment] => {
                if let Some((name, value)) = assignment.split_once('=') {
                    self.environment.insert(name.into(), value.into());
                }
            }
            ["umask", mask] if u32::from_str_radix(mask, 8).is_ok() => {
                self.process_setup += &format!("umask {mask} && ")
            }
            ["ulimit", option @ ("-f" | "-n" | "-s" | "-v"), value] => {
                let limit = match value.parse::<u64>() {
                    // lit counts a file's size in bytes, and `sh` in blocks.
                    Ok(bytes) if option == "-f" => bytes.div_ceil(ULIMIT_BLOCK_BYTES).to_string(),
                    Err(_) if value != "unlimited" => {
                        return Err(format!("ulimit: `{value}` is not a number"));
                    }
                    _ => value.to_owned(),
                };
                self.process_setup += &format!("ulimit -S {option} {limit} && ");
            }
            ["popd", ..] => return Err("`popd` takes no argument".into()),
            ["ulimit", ..] => {
                return Err("`ulimit` takes one of -f, -n, -s and -v, and a value".into());
            }
            ["umask", ..] => return Err("`umask` takes one octal number".into()),
            _ => return Err(format!("`{}` takes one argument", args[0])),
        }
        Ok(())
    }

    /// As in lit, a missing folder fails the next command that needs it, and not this one.
    fn enter(&mut self, folder: &str) -> Result<(), String> {
        self.cwd = normalize(&self.cwd.join(folder))
            .map_err(|error| format!("cannot enter {folder}: {error}"))?;
        Ok(())
    }
}
