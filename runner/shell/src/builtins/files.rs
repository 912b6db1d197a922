//! `mkdir`, `rm` and `split-file`.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;

use super::Call;

pub(super) fn mkdir(call: &mut Call) -> Result<u8> {
    #[derive(Parser)]
    struct Mkdir {
        #[arg(short)]
        parents: bool,
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    }
    let options = Mkdir::try_parse_from(call.args)?;
    for folder in &options.folders {
        let path = call.cwd.join(folder);
        // lit lets the folder exist already, even without -p.
        if !path.is_dir() {
            fs::DirBuilder::new()
                .recursive(options.parents)
                .create(path)
                .with_context(|| folder.display().to_string())?;
        }
    }
    Ok(0)
}

pub(super) fn rm(call: &mut Call) -> Result<u8> {
    #[derive(Parser)]
    #[command(args_override_self = true)]
    struct Rm {
        #[arg(short, long)]
        force: bool,
        #[arg(short, short_alias = 'R', long)]
        recursive: bool,
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    }
    let options = Rm::try_parse_from(call.args)?;
    for name in &options.paths {
        let path = call.cwd.join(name);
        let is_folder = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_dir());
        // An empty substitution can turn `rm -rf %x/` into either of these.
        let ends_in_dots = matches!(
            name.as_os_str()
                .as_encoded_bytes()
                .rsplit(|&byte| byte == b'/')
                .find(|part| !part.is_empty()),
            None | Some(b"." | b"..")
        );
        ensure!(!ends_in_dots, "refusing to remove `{}`", name.display());
        let removed = if is_folder && options.recursive {
            fs::remove_dir_all(&path)
        } else {
            fs::remove_file(&path)
        };
        match removed {
            Err(error)
                if options.force
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            result => result.with_context(|| name.display().to_string())?,
        }
    }
    Ok(0)
}

pub(super) fn split_file(call: &mut Call) -> Result<u8> {
    #[derive(Parser)]
    struct SplitFile {
        #[arg(long, overrides_with = "no_leading_lines")]
        leading_lines: bool,
        #[arg(long)]
        no_leading_lines: bool,
        input: PathBuf,
        folder: PathBuf,
    }
    let options = SplitFile::try_parse_from(call.args)?;
    let source = call.read(&options.input)?;
    let parts = split(&source, options.leading_lines)
        .with_context(|| options.input.display().to_string())?;
    let folder = call.cwd.join(&options.folder);
    if folder.is_file() {
        fs::remove_file(&folder)?;
    }
    for (name, contents) in parts {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| path.display().to_string())?;
    }
    Ok(0)
}

/// The parts that lines such as `//--- name` and `#--- name` start.
fn split(source: &[u8], leading_lines: bool) -> Result<Vec<(&str, Vec<u8>)>> {
    let mut parts: Vec<(&str, Vec<u8>)> = Vec::new();
    let mut names = HashSet::new();
    for (number, line) in (1..).zip(source.split_inclusive(|&byte| byte == b'\n')) {
        let after_comment = line
            .strip_prefix(b"//")
            .or(line.get(1..))
            .unwrap_or_default();
        let Some(name) = after_comment.strip_prefix(b"--- ") else {
            if let Some((_, contents)) = parts.last_mut() {
                contents.extend(line);
            }
            continue;
        };
        let name = str::from_utf8(name)?.trim_end_matches(['\r', '\n']);
        let stays_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(
            !name.is_empty() && name == name.trim() && stays_inside,
            "line {number}: `{name}` is not a usable name for a part"
        );
        ensure!(
            names.insert(name),
            "line {number}: a second part is named `{name}`"
        );
        parts.push((name, vec![b'\n'; if leading_lines { number } else { 0 }]));
    }
    if parts.is_empty() {
        bail!("no line such as `//--- name` starts a part");
    }
    Ok(parts)
}
