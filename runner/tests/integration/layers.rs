//! No crate of the workspace has an import cycle among its top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

use crate::support::Project;

/// For each top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn tokens_of(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// What follows a leading `::`.
fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [TokenTree::Punct(a), TokenTree::Punct(b), rest @ ..]
            if a.as_char() == ':' && b.as_char() == ':' =>
        {
            Some(rest)
        }
        _ => None,
    }
}

/// The first name of the path that `tokens` start with, or of each path in a `{a, b::c}` group.
fn first_names(tokens: &[TokenTree]) -> Vec<String> {
    match tokens.first() {
        Some(TokenTree::Ident(name)) => vec![name.to_string()],
        Some(TokenTree::Group(group)) => {
            let inner = Vec::from_iter(group.stream());
            inner
                .split(|token| token.to_string() == ",")
                .flat_map(first_names)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The names that code takes from the crate's root, when it is `depth` modules below that root.
fn names_from_root(code: TokenStream, depth: usize) -> Vec<String> {
    let tokens = Vec::from_iter(code);
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = group.delimiter() == Delimiter::Brace
                && index >= 2
                && is_word(&tokens[index - 2], "mod");
            names.extend(names_from_root(
                group.stream(),
                depth + usize::from(is_module),
            ));
        }
        let (word, steps) = if is_word(token, "crate") {
            ("crate", 1)
        } else {
            ("super", depth)
        };
        let from_root = (0..steps).try_fold(&tokens[index..], |rest, _| {
            let (_, rest) = rest
                .split_first()
                .filter(|(first, _)| is_word(first, word))?;
            after_colons(rest)
        });
        names.extend(from_root.into_iter().flat_map(first_names));
    }
    names
}

/// Each name in a `use` of the root file, and the module that it comes from.
fn reexports(root: &Path) -> BTreeMap<String, String> {
    let tokens = Vec::from_iter(tokens_of(root));
    let mut sources = BTreeMap::new();
    for item in tokens.split(|token| token.to_string() == ";") {
        let Some(start) = item.iter().position(|token| is_word(token, "use")) else {
            continue;
        };
        let text = TokenStream::from_iter(item[start + 1..].iter().cloned()).to_string();
        let mut words = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !["", "crate", "self"].contains(word));
        let module = words.next().unwrap();
        sources.extend(words.map(|name| (name.to_owned(), module.to_owned())));
    }
    sources
}

fn imports(src: &Path) -> Imports {
    let (mut imports, mut sources) = (Imports::new(), BTreeMap::new());
    for entry in WalkDir::new(src) {
        let file = entry.unwrap().into_path();
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let path = file.strip_prefix(src).unwrap().with_extension("");
        let parts: Vec<_> = path
            .iter()
            .flat_map(|part| part.to_str())
            .filter(|part| *part != "mod")
            .collect();
        match parts[..] {
            ["lib" | "main"] => sources.extend(reexports(&file)),
            _ => imports
                .entry(parts[0].to_owned())
                .or_default()
                .extend(names_from_root(tokens_of(&file), parts.len())),
        }
    }
    let modules: BTreeSet<_> = imports.keys().cloned().collect();
    for (module, names) in &mut imports {
        let resolved = names.iter().filter_map(|name| {
            modules
                .get(name)
                .or_else(|| modules.get(sources.get(name)?))
        });
        *names = resolved.filter(|other| *other != module).cloned().collect();
    }
    imports
}

/// Each import that lies on a cycle, as `a -> b`.
fn cycles(src: &Path) -> Vec<String> {
    let imports = imports(src);
    let reaches = |from: &String, to: &String| {
        let (mut pending, mut seen) = (vec![from], BTreeSet::new());
        while let Some(module) = pending.pop() {
            pending.extend(imports[module].iter().filter(|next| seen.insert(*next)));
        }
        seen.contains(to)
    };
    let edges = imports
        .iter()
        .flat_map(|(module, used)| used.iter().map(move |other| (module, other)));
    edges
        .filter(|(module, other)| reaches(other, module))
        .map(|(module, other)| format!("{module} -> {other}"))
        .collect()
}

/// The folders under `workspace` that have a Cargo.toml and sources.
fn crates(workspace: &Path) -> Vec<PathBuf> {
    let is_source_folder = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_other = ["target", "shared"]
            .iter()
            .any(|name| entry.path() == workspace.join(name));
        entry.file_type().is_dir() && !is_hidden && !is_other
    };
    let folders = WalkDir::new(workspace)
        .into_iter()
        .filter_entry(is_source_folder)
        .map(|entry| entry.unwrap().into_path());
    folders
        .filter(|folder| folder.join("Cargo.toml").exists() && folder.join("src").exists())
        .collect()
}

#[test]
fn no_crate_has_an_import_cycle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut crates = crates(workspace);
    assert!(
        crates.contains(&workspace.join("runner/shell")),
        "{crates:?}"
    );
    // The interpreter is not yet split into layers.
    crates.retain(|folder| !folder.starts_with(workspace.join("interp")));
    let found = crates
        .iter()
        .map(|folder| (folder, cycles(&folder.join("src"))));
    let found: Vec<_> = found.filter(|(_, cycles)| !cycles.is_empty()).collect();
    assert!(found.is_empty(), "import cycles: {found:#?}");
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    let cycles_with = |file, code| {
        let project = Project::new(&[
            ("src/lib.rs", "mod a; mod b; mod c; pub use b::{Thing};"),
            ("src/b.rs", "use crate::a::Other;"),
            ("src/c.rs", "use crate::b::Thing;"),
            (file, code),
        ]);
        cycles(&project.path("src"))
    };
    for (file, code) in [
        ("src/a.rs", "use crate::{x::{y, z}, b};"),
        ("src/a.rs", "use crate::Thing;"),
        ("src/a.rs", "fn f() { super::b::g() }"),
        ("src/a/mod.rs", "use super::{b::Thing};"),
        ("src/a/inner.rs", "use super::super::b;"),
    ] {
        assert_eq!(cycles_with(file, code), ["a -> b", "b -> a"], "{code}");
    }
    assert_eq!(
        cycles_with("src/a.rs", "use crate::c;"),
        ["a -> c", "b -> a", "c -> b"]
    );
    for (file, code) in [
        ("src/a.rs", "// crate::b\nconst TEXT: &str = \"crate::b\";"),
        ("src/a.rs", "mod tests { use super::b; }"),
        ("src/a/inner.rs", "use super::b;"),
    ] {
        assert_eq!(cycles_with(file, code), [""; 0], "{code}");
    }
}

/// A caller fills in every field, so a new one would break its build.
#[test]
fn the_pools_options_have_the_fields_that_were_released() {
    let options = warplit_interp::PoolOptions {
        device: warplit_interp::DeviceChoice::None,
        cuda_path: None,
        cache: false,
        trace_dir: None,
    };
    // This program has not called `dispatch_internal`, so it cannot be a fork server.
    assert!(warplit_interp::Pool::start(&options).is_err());
}
