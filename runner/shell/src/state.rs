//! What one RUN line leaves for the next, and the commands that change it.

use std::path::{Path, PathBuf};

use crate::{Environment, ShellError, normalize};

#[derive(Clone)]
pub(crate) struct ShellState {
    pub(crate) cwd: PathBuf,
    pub(crate) environment: Environment,
    folder_stack: Vec<PathBuf>,
    /// `umask` and `ulimit` commands, which `sh` runs before it executes each program. We cannot
    /// apply them to our own process, because all the tests share it.
    pub(crate) process_setup: String,
}

const ULIMIT_BLOCK_BYTES: u64 = 512;
pub(crate) const STATE_COMMANDS: [&str; 6] = ["cd", "export", "popd", "pushd", "ulimit", "umask"];

impl ShellState {
    pub(crate) fn new(cwd: &Path, environment: Environment) -> Self {
        Self {
            cwd: cwd.to_owned(),
            environment,
            folder_stack: Vec::new(),
            process_setup: String::new(),
        }
    }

    pub(crate) fn change(&mut self, args: &[String]) -> Result<(), ShellError> {
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        let takes = |expected| {
            Err(ShellError::Arguments {
                command: args[0].to_owned(),
                expected,
            })
        };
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
                    .ok_or(ShellError::EmptyFolderStack)?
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
                        return Err(ShellError::BadLimit(value.to_owned()));
                    }
                    _ => value.to_owned(),
                };
                self.process_setup += &format!("ulimit -S {option} {limit} && ");
            }
            ["popd", ..] => return takes("no argument"),
            ["ulimit", ..] => return takes("one of -f, -n, -s and -v, and a value"),
            ["umask", ..] => return takes("one octal number"),
            _ => return takes("one argument"),
        }
        Ok(())
    }

    /// As in lit, a missing folder fails the next command that needs it, and not this one.
    fn enter(&mut self, folder: &str) -> Result<(), ShellError> {
        self.cwd = normalize(&self.cwd.join(folder))
            .map_err(|error| ShellError::Enter(folder.to_owned(), error))?;
        Ok(())
    }
}
