//! The definitions of all live inputs, keyed by symbol.

use std::collections::{BTreeMap, HashMap, HashSet};

use inkwell::context::Context;
use inkwell::module::Module;

use warplit_base::records::InputId;

use crate::{Error, Package, Result, Symbol, edit};

/// The packages of one side, with an index of what they define.
#[derive(Default)]
pub struct Library {
    /// Each with the number of its input, in rising order.
    packages: Vec<(InputId, Package)>,
    /// The first definition of each name: a package, and a symbol in it.
    index: HashMap<String, (usize, usize)>,
    /// The same for the members of archives, which give way to any other definition.
    archived: HashMap<String, (usize, usize)>,
    /// How many definitions use each name.
    users: HashMap<String, usize>,
    /// How many packages can do without each name.
    optional: HashMap<String, usize>,
}

/// Some definitions with all that they use.
#[derive(Default)]
pub struct Closure<'l> {
    by_package: BTreeMap<usize, Vec<&'l Symbol>>,
    /// What they use and the library lacks, each with a symbol that uses it.
    pub undefined: Vec<(String, Option<&'l str>)>,
}

impl<'l> Closure<'l> {
    /// The definitions, in the order of their inputs.
    pub fn symbols(&self) -> impl Iterator<Item = &'l Symbol> {
        self.by_package.values().flatten().copied()
    }

    /// Takes out the definitions of each package that gives at least `count`.
    pub fn split_off_large(&mut self, count: usize) -> Vec<Self> {
        let large = self
            .by_package
            .extract_if(.., |_, symbols| symbols.len() >= count);
        let alone = |part| Self {
            by_package: BTreeMap::from([part]),
            undefined: Vec::new(),
        };
        large.map(alone).collect()
    }
}

/// Vtables, type information, thunks and guards, which Clang writes again wherever they are used.
fn is_generated(symbol: &str) -> bool {
    symbol.starts_with("_ZT") || symbol.starts_with("_ZG")
}

fn count_down(counts: &mut HashMap<String, usize>, names: &[String]) {
    for name in names {
        counts
            .get_mut(name)
            .into_iter()
            .for_each(|count| *count -= 1);
    }
}

impl Library {
    /// The symbols of `package` that may be defined only once, and already are.
    pub fn clashes<'p>(&self, package: &'p Package) -> impl Iterator<Item = &'p Symbol> {
        let clashes = |new: &&Symbol| {
            let old = self.index.get(&new.name);
            new.unique && !is_generated(&new.name) && old.is_some_and(|&at| self.at(at).unique)
        };
        package.symbols.iter().filter(clashes)
    }

    /// `input` must be later than all that the library has.
    pub fn add(&mut self, input: InputId, package: Package) {
        for (position, symbol) in package.symbols.iter().enumerate() {
            // Among files that are linked together, a strong definition beats a weak one.
            let gives_way = |&at: &(usize, usize)| {
                symbol.unique && self.packages[at.0].0 == input && !self.at(at).unique
            };
            if self.index.get(&symbol.name).is_none_or(gives_way) {
                let at = (self.packages.len(), position);
                self.index.insert(symbol.name.clone(), at);
            }
        }
        self.keep(input, package);
    }

    /// As [`Self::add`], for a member of an archive.
    pub fn add_archived(&mut self, input: InputId, package: Package) {
        for (position, symbol) in package.symbols.iter().enumerate() {
            self.archived
                .entry(symbol.name.clone())
                .or_insert((self.packages.len(), position));
        }
        self.keep(input, package);
    }

    fn keep(&mut self, input: InputId, package: Package) {
        if package.symbols.is_empty() {
            return;
        }
        for symbol in &package.symbols {
            symbol
                .uses
                .iter()
                .for_each(|used| *self.users.entry(used.clone()).or_default() += 1);
        }
        for name in &package.optional {
            *self.optional.entry(name.clone()).or_default() += 1;
        }
        self.packages.push((input, package));
    }

    /// Drops `input` and all later ones, and returns the names that only they defined.
    pub fn remove_from(&mut self, input: InputId) -> Vec<String> {
        // The flags' archives outlive a restart of the compilers.
        let kept = self.packages.partition_point(|(number, package)| {
            *number < input || (*number == InputId::PRELUDE && package.is_native())
        });
        let mut removed = Vec::new();
        for (_, package) in self.packages.drain(kept..) {
            count_down(&mut self.optional, &package.optional);
            for symbol in package.symbols {
                count_down(&mut self.users, &symbol.uses);
                for index in [&mut self.index, &mut self.archived] {
                    if index.get(&symbol.name).is_some_and(|at| at.0 >= kept) {
                        index.remove(&symbol.name);
                        removed.push(symbol.name.clone());
                    }
                }
            }
        }
        removed
    }

    /// Whether any definition mentions `name`.
    pub fn is_used(&self, name: &str) -> bool {
        self.users.get(name).is_some_and(|&count| count > 0)
    }

    /// The definition of `name`.
    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.find(name).map(|at| self.at(at))
    }

    /// The package that defines `name`.
    pub fn package_of(&self, name: &str) -> Option<&Package> {
        self.find(name)
            .map(|(package, _)| &self.packages[package].1)
    }

    /// The number of the input that defined `name`.
    pub fn input_of(&self, name: &str) -> Option<InputId> {
        self.find(name).map(|(package, _)| self.packages[package].0)
    }

    /// The unit or object file that defines `name`.
    pub fn file_of(&self, name: &str) -> Option<&str> {
        self.package_of(name)?.file.as_deref()
    }

    /// The units and object files that use `name`.
    pub fn files_using(&self, name: &str) -> Vec<String> {
        let uses = |symbol: &Symbol| symbol.uses.iter().any(|used| used == name);
        let packages = self.packages.iter().map(|(_, package)| package);
        let users = packages.filter(|package| package.symbols.iter().any(uses));
        users.filter_map(|package| package.file.clone()).collect()
    }

    /// Whether the definition of `name` is in an archive.
    pub fn is_archived(&self, name: &str) -> bool {
        !self.index.contains_key(name) && self.archived.contains_key(name)
    }

    fn find(&self, name: &str) -> Option<(usize, usize)> {
        self.index.get(name).or(self.archived.get(name)).copied()
    }

    fn at(&self, (package, position): (usize, usize)) -> &Symbol {
        &self.packages[package].1.symbols[position]
    }

    /// Whether `name` may stay undefined.
    pub fn is_optional(&self, name: &str) -> bool {
        self.optional.get(name).is_some_and(|&count| count > 0)
    }

    /// Every definition, in the order of the inputs. Later copies of one are left out.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        let all = self
            .packages
            .iter()
            .flat_map(|(_, package)| &package.symbols);
        all.filter(|symbol| {
            self.get(&symbol.name)
                .is_some_and(|first| std::ptr::eq(first, *symbol))
        })
    }

    /// `roots` and all that they use, not looking into the symbols that are `elsewhere`.
    pub fn closure<'l>(
        &'l self,
        roots: impl IntoIterator<Item = &'l str>,
        elsewhere: impl Fn(&str) -> bool,
    ) -> Closure<'l> {
        let mut closure = Closure::default();
        let mut pending: Vec<_> = roots.into_iter().map(|root| (root, None)).collect();
        let mut seen = HashSet::new();
        while let Some((name, user)) = pending.pop() {
            if elsewhere(name) || !seen.insert(name) {
                continue;
            }
            let Some((package, position)) = self.find(name) else {
                closure.undefined.push((name.to_owned(), user));
                continue;
            };
            let symbol = &self.packages[package].1.symbols[position];
            pending.extend(symbol.uses.iter().map(|used| (used.as_str(), Some(name))));
            closure.by_package.entry(package).or_default().push(symbol);
        }
        closure
    }

    /// The object files that `closure` needs.
    pub fn objects<'l>(&'l self, closure: &Closure) -> impl Iterator<Item = &'l Package> {
        let packages = closure.by_package.keys().map(|&at| &self.packages[at].1);
        packages.filter(|package| package.is_native())
    }

    /// One module with the other definitions of `closure`, all external.
    pub fn link<'c>(&self, context: &'c Context, closure: &Closure) -> Result<Module<'c>> {
        let mut linked: Option<Module> = None;
        for (&package, symbols) in &closure.by_package {
            if self.packages[package].1.is_native() {
                continue;
            }
            let names: Vec<_> = symbols.iter().map(|symbol| symbol.name.as_str()).collect();
            let part = edit::extract(context, &self.packages[package].1.bitcode, &names)
                .ok_or(Error::DamagedBitcode)?;
            match &linked {
                Some(whole) => edit::link(whole, part)?,
                None => linked = Some(part),
            }
        }
        Ok(linked.unwrap_or_else(|| context.create_module("empty")))
    }

    /// Tells `closure` from any other that this library ever had.
    pub fn identity(&self, closure: &Closure) -> blake3::Hash {
        self.hash(closure, |hasher, (input, _)| {
            _ = hasher.update(&input.0.to_le_bytes())
        })
    }

    /// A digest of all the code that linking `closure` reads.
    pub fn digest(&self, closure: &Closure) -> blake3::Hash {
        self.hash(closure, |hasher, (_, package)| {
            _ = hasher.update(&package.bitcode)
        })
    }

    fn hash(
        &self,
        closure: &Closure,
        add: impl Fn(&mut blake3::Hasher, &(InputId, Package)),
    ) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (&package, symbols) in &closure.by_package {
            add(&mut hasher, &self.packages[package]);
            for symbol in symbols {
                hasher.update(symbol.name.as_bytes()).update(&[0]);
            }
        }
        hasher.finalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(input: u64, text: &str) -> Package {
        let context = Context::create();
        Package::new(&edit::parse(&context, text).unwrap(), InputId(input), &[])
    }

    fn library_of(inputs: &[&str]) -> Library {
        let mut library = Library::default();
        for (number, text) in (1..).zip(inputs) {
            library.add(InputId(number), package(number, text));
        }
        library
    }

    #[test]
    fn a_link_takes_what_is_reached_and_no_more() {
        let library = library_of(&[
            "@used = global ptr @missing\n@unused = global i32 1\n@missing = external global i32",
            "@root = global ptr @used\n@used = external global ptr",
        ]);
        let closure = library.closure(["root"], |_| false);
        assert_eq!(closure.undefined, [("missing".into(), Some("used"))]);
        let context = Context::create();
        let module = library.link(&context, &closure).unwrap();
        assert!(!module.get_global("used").unwrap().is_declaration());
        assert!(module.get_global("unused").is_none());
    }

    #[test]
    fn only_a_second_strong_definition_clashes() {
        let library = library_of(&["@strong = global i32 1\n@inline = linkonce_odr global i32 1"]);
        let clashes = |text| library.clashes(&package(2, text)).count();
        assert_eq!(clashes("@strong = global i32 2"), 1);
        assert_eq!(clashes("@inline = linkonce_odr global i32 1"), 0);
        assert_eq!(clashes("@strong = internal global i32 2"), 0);
    }

    #[test]
    fn removing_an_input_leaves_no_trace_of_it() {
        let inline = "@inline = linkonce_odr global i32 1\n";
        let second = format!("{inline}@weak = extern_weak global i32\n@user = global ptr @weak");
        let mut library = library_of(&[inline, &second]);
        assert!(library.is_optional("weak") && library.is_used("weak"));
        assert_eq!(library.remove_from(InputId(2)), ["user"]);
        assert!(!library.is_optional("weak") && !library.is_used("weak"));
        assert_eq!(library.input_of("inline"), Some(InputId(1)));
    }
}
