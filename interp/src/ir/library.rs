//! The definitions of all live inputs, keyed by symbol.

use std::collections::{BTreeMap, HashMap, HashSet};

use inkwell::context::Context;
use inkwell::module::Module;

use super::{Package, Symbol, edit};

#[derive(Default)]
pub(crate) struct Library {
    /// Each with the number of its input, in rising order.
    packages: Vec<(u64, Package)>,
    /// The first definition of each name: a package, and a symbol in it.
    index: HashMap<String, (usize, usize)>,
    /// How many definitions use each name.
    users: HashMap<String, usize>,
    optional: HashSet<String>,
}

/// Some definitions with all that they use.
#[derive(Default)]
pub(crate) struct Closure<'l> {
    by_package: BTreeMap<usize, Vec<&'l Symbol>>,
    /// What they use and the library lacks, each with a symbol that uses it.
    pub(crate) undefined: Vec<(String, Option<&'l str>)>,
}

impl<'l> Closure<'l> {
    pub(crate) fn symbols(&self) -> impl Iterator<Item = &'l Symbol> {
        self.by_package.values().flatten().copied()
    }
}

/// Vtables, type information, thunks and guards, which Clang writes again wherever they are used.
fn is_generated(symbol: &str) -> bool {
    symbol.starts_with("_ZT") || symbol.starts_with("_ZG")
}

impl Library {
    /// The first symbol of `package` that may be defined only once, and already is.
    pub(crate) fn clash<'p>(&self, package: &'p Package) -> Option<&'p str> {
        let clashes = |new: &&Symbol| {
            new.unique
                && !is_generated(&new.name)
                && self.get(&new.name).is_some_and(|old| old.unique)
        };
        package
            .symbols
            .iter()
            .find(clashes)
            .map(|symbol| symbol.name.as_str())
    }

    pub(crate) fn add(&mut self, input: u64, package: Package) {
        if package.symbols.is_empty() {
            return;
        }
        for (position, symbol) in package.symbols.iter().enumerate() {
            self.index
                .entry(symbol.name.clone())
                .or_insert((self.packages.len(), position));
            symbol
                .uses
                .iter()
                .for_each(|used| *self.users.entry(used.clone()).or_default() += 1);
        }
        self.optional.extend(package.optional.iter().cloned());
        self.packages.push((input, package));
    }

    /// Drops `input` and all later ones, and returns the names that only they defined.
    pub(crate) fn remove_from(&mut self, input: u64) -> Vec<String> {
        let kept = self.packages.partition_point(|(number, _)| *number < input);
        let mut removed = Vec::new();
        for symbol in self
            .packages
            .drain(kept..)
            .flat_map(|(_, package)| package.symbols)
        {
            for used in &symbol.uses {
                self.users
                    .get_mut(used)
                    .into_iter()
                    .for_each(|count| *count -= 1);
            }
            if self
                .index
                .get(&symbol.name)
                .is_some_and(|&(package, _)| package >= kept)
            {
                self.index.remove(&symbol.name);
                removed.push(symbol.name);
            }
        }
        removed
    }

    pub(crate) fn is_used(&self, name: &str) -> bool {
        self.users.get(name).is_some_and(|&count| count > 0)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Symbol> {
        self.index
            .get(name)
            .map(|&(package, symbol)| &self.packages[package].1.symbols[symbol])
    }

    /// The number of the input that defined `name`.
    pub(crate) fn input_of(&self, name: &str) -> Option<u64> {
        self.index
            .get(name)
            .map(|&(package, _)| self.packages[package].0)
    }

    pub(crate) fn is_optional(&self, name: &str) -> bool {
        self.optional.contains(name)
    }

    /// Every definition, in the order of the inputs. Later copies of one are left out.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = &Symbol> {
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
    pub(crate) fn closure<'l>(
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
            let Some(&(package, position)) = self.index.get(name) else {
                closure.undefined.push((name.to_owned(), user));
                continue;
            };
            let symbol = &self.packages[package].1.symbols[position];
            pending.extend(symbol.uses.iter().map(|used| (used.as_str(), Some(name))));
            closure.by_package.entry(package).or_default().push(symbol);
        }
        closure
    }

    /// One module with the definitions of `closure`, all external.
    pub(crate) fn link<'c>(
        &self,
        context: &'c Context,
        closure: &Closure,
    ) -> Result<Module<'c>, String> {
        let mut linked: Option<Module> = None;
        for (&package, symbols) in &closure.by_package {
            let names: Vec<_> = symbols.iter().map(|symbol| symbol.name.as_str()).collect();
            let part = edit::extract(context, &self.packages[package].1.bitcode, &names)
                .ok_or("the compiler sent damaged bitcode")?;
            match &linked {
                Some(whole) => whole
                    .link_in_module(part)
                    .map_err(|error| error.to_string())?,
                None => linked = Some(part),
            }
        }
        Ok(linked.unwrap_or_else(|| context.create_module("empty")))
    }

    /// Tells `closure` from any other that this library ever had.
    pub(crate) fn identity(&self, closure: &Closure) -> blake3::Hash {
        self.hash(closure, |hasher, (input, _)| {
            _ = hasher.update(&input.to_le_bytes())
        })
    }

    /// A digest of all the code that linking `closure` reads.
    pub(crate) fn digest(&self, closure: &Closure) -> blake3::Hash {
        self.hash(closure, |hasher, (_, package)| {
            _ = hasher.update(&package.bitcode)
        })
    }

    fn hash(
        &self,
        closure: &Closure,
        add: impl Fn(&mut blake3::Hasher, &(u64, Package)),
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
