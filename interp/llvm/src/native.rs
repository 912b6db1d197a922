//! Object files and archives from other compilers, as packages.
//!
//! An object is linked whole. So each of its symbols uses one made-up symbol, its anchor, which
//! uses all the others.

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, pod};

use warplit_base::platform;
use warplit_base::records::InputId;

use crate::package::{DSO_HANDLE, private_name};
use crate::{Kind, Package, Symbol};

type Header = FileHeader64<Le>;

/// The linker makes this one.
const OFFSET_TABLE: &str = "_GLOBAL_OFFSET_TABLE_";

/// Why a file cannot be linked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NativeError {
    /// It is cut short, or is no ELF.
    #[error("it is not a sound object file or archive: {0}")]
    Damaged(#[from] object::Error),
    /// It is ELF of another kind.
    #[error("it is not an object file for this processor")]
    Foreign,
    /// The JIT has no native thread-local storage.
    #[error("it uses thread-local variables; link its source, or make it a shared library")]
    ThreadLocal,
    /// Its addresses must fit in 32 bits.
    #[error("it is not position-independent; compile it with -fPIC")]
    FixedAddresses,
    /// Its code is for a step that only the compiler's own linker takes.
    #[error("it holds {0}; link its source, or make it a shared library")]
    Unfinished(&'static str),
    /// Its members are other files.
    #[error("it is a thin archive; name its members, or make it without ar's T")]
    Thin,
}

/// What becomes of one of an object's global symbols.
pub enum Binding<'n> {
    /// The object defines it, under this name.
    Defined(&'n str),
    /// It refers to this name, whether it has a definition of its own or not.
    Elsewhere(&'n str),
}

/// An object's symbols, which can be changed and written back.
struct Symbols<'o> {
    object: &'o [u8],
    sections: SectionTable<'o, Header>,
    /// The indices of the table's section and of its strings'.
    homes: [usize; 2],
    entries: Vec<(String, Sym64<Le>)>,
}

impl<'o> Symbols<'o> {
    fn read(object: &'o [u8]) -> Result<Self, NativeError> {
        let header = Header::parse(object)?;
        if header.e_type(Le) != elf::ET_REL || header.e_machine(Le) != platform::ELF_MACHINE {
            return Err(NativeError::Foreign);
        }
        let sections = header.sections(Le, object)?;
        let table = sections.symbols(Le, object, elf::SHT_SYMTAB)?;
        let entry = |symbol: &Sym64<Le>| {
            let name = String::from_utf8_lossy(table.symbol_name(Le, symbol)?);
            Ok((name.into_owned(), *symbol))
        };
        Ok(Self {
            object,
            sections,
            homes: [table.section().0, table.string_section().0],
            entries: table.iter().map(entry).collect::<object::Result<_>>()?,
        })
    }

    fn globals(&mut self) -> impl Iterator<Item = &mut (String, Sym64<Le>)> {
        let is_global =
            |(name, symbol): &&mut (String, Sym64<Le>)| !symbol.is_local() && name != OFFSET_TABLE;
        self.entries.iter_mut().filter(is_global)
    }

    fn section_name(&self, section: &SectionHeader64<Le>) -> &'o [u8] {
        self.sections.section_name(Le, section).unwrap_or_default()
    }

    fn check_linkable(&self) -> Result<(), NativeError> {
        let is_thread_local = |(_, symbol): &(_, Sym64<Le>)| symbol.st_type() == elf::STT_TLS;
        if self.entries.iter().any(is_thread_local) {
            return Err(NativeError::ThreadLocal);
        }
        if self
            .entries
            .iter()
            .any(|(name, _)| name == "__gnu_lto_slim")
        {
            return Err(NativeError::Unfinished("code for link-time optimisation"));
        }
        for section in self.sections.iter() {
            if self.section_name(section) == b"__nv_relfatbin" {
                return Err(NativeError::Unfinished("relocatable device code (-rdc)"));
            }
            let Some((relocations, _)) = section.rela(Le, self.object)? else {
                continue;
            };
            let patched = self.sections.section(section.info_link(Le))?;
            let is_loaded = patched.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0;
            let mut kinds = relocations.iter().map(|entry| entry.r_type(Le, false));
            if is_loaded && kinds.any(|kind| platform::SHORT_ADDRESS_RELOCATIONS.contains(&kind)) {
                return Err(NativeError::FixedAddresses);
            }
        }
        Ok(())
    }

    /// Gives global names to the functions of `.init_array` or `.fini_array`, by priority.
    fn name_functions(&mut self, list: &str, stem: &str) -> Result<Vec<String>, NativeError> {
        let mut found = Vec::new();
        for section in self.sections.iter() {
            let Some((relocations, _)) = section.rela(Le, self.object)? else {
                continue;
            };
            let patched = self.section_name(self.sections.section(section.info_link(Le))?);
            if let Some(priority) = patched.strip_prefix(list.as_bytes()) {
                let order = (priority.is_empty(), priority);
                found.extend(relocations.iter().map(|entry| (order, entry)));
            }
        }
        found.sort_by_key(|&(order, entry)| (order, entry.r_offset.get(Le)));
        let mut names = Vec::new();
        for (_, entry) in found {
            let target = entry.r_sym(Le, false) as usize;
            let (name, mut symbol) = self
                .entries
                .get(target)
                .ok_or(NativeError::Foreign)?
                .clone();
            if !symbol.is_local() {
                names.push(name);
                continue;
            }
            let offset = symbol
                .st_value(Le)
                .wrapping_add_signed(entry.r_addend.get(Le));
            symbol.st_value.set(Le, offset);
            symbol.st_size.set(Le, 0);
            symbol.set_st_info(elf::STB_GLOBAL, elf::STT_FUNC);
            let name = format!("{stem}{list}{}", names.len());
            names.push(name.clone());
            self.entries.push((name, symbol));
        }
        Ok(names)
    }

    /// The object, with a new table and new strings at its end.
    fn write(&self) -> Result<Vec<u8>, NativeError> {
        let headers = self.sections.iter().as_slice();
        // The sections' names may be among the old strings.
        let mut strings = headers[self.homes[1]].data(Le, self.object)?.to_vec();
        let mut table = Vec::new();
        for (name, mut symbol) in self.entries.iter().map(|(name, symbol)| (name, *symbol)) {
            if !symbol.is_local() {
                symbol.st_name.set(Le, strings.len() as u32);
                strings.extend(name.bytes().chain([0]));
            }
            table.extend(pod::bytes_of(&symbol));
        }
        let mut object = self.object.to_vec();
        let first_header = Header::parse(self.object)?.e_shoff(Le) as usize;
        for (index, content) in self.homes.into_iter().zip([table, strings]) {
            object.resize(object.len().next_multiple_of(8), 0);
            let mut header = headers[index];
            header.sh_offset.set(Le, object.len() as u64);
            header.sh_size.set(Le, content.len() as u64);
            let bytes = pod::bytes_of(&header);
            object[first_header + index * bytes.len()..][..bytes.len()].copy_from_slice(bytes);
            object.extend(content);
        }
        Ok(object)
    }
}

/// The members of an archive, each with its name.
pub fn archive_members(archive: &[u8]) -> Result<Vec<(String, Vec<u8>)>, NativeError> {
    let file = ArchiveFile::parse(archive)?;
    if file.is_thin() {
        return Err(NativeError::Thin);
    }
    let read = |member: object::Result<object::read::archive::ArchiveMember>| {
        let member = member?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        // The copy is aligned, as a member is not.
        Ok((name, member.data(archive)?.to_vec()))
    };
    file.members().map(read).collect()
}

impl Package {
    /// `id` must differ from that of every other live package.
    pub fn of_object(object: &[u8], id: InputId) -> Result<Self, NativeError> {
        let mut table = Symbols::read(object)?;
        let anchor = private_name("object", id);
        let mut package = Self {
            refusal: table.check_linkable().err(),
            initializers: table.name_functions(".init_array", &anchor)?,
            finalizers: table.name_functions(".fini_array", &anchor)?,
            ..Self::default()
        };
        let mut mentioned = Vec::new();
        for (name, symbol) in table.globals() {
            if name == "__dso_handle" {
                *name = format!("{DSO_HANDLE}{id}");
            }
            // LLVM makes these too as it writes an object, where no package lists them.
            if name.starts_with("DW.ref.") && !symbol.is_undefined(Le) {
                *name = private_name(name, id);
            }
            mentioned.push(name.clone());
            if !symbol.is_undefined(Le) {
                let is_code = symbol.st_type() == elf::STT_FUNC;
                package.symbols.push(Symbol {
                    name: name.clone(),
                    kind: if is_code {
                        Kind::Function
                    } else {
                        Kind::Variable
                    },
                    unique: symbol.st_bind() == elf::STB_GLOBAL && !symbol.is_common(Le),
                    uses: vec![anchor.clone()],
                    ..Symbol::default()
                });
            } else if symbol.is_weak() {
                package.optional.push(name.clone());
            }
        }
        if !package.symbols.is_empty() {
            package.symbols.push(Symbol {
                name: anchor,
                uses: mentioned,
                ..Symbol::default()
            });
            package.object = table.write()?;
        }
        Ok(package)
    }

    /// Whether an object file is of a kind that can be linked.
    pub fn check_linkable(&self) -> Result<(), NativeError> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// The object file of a package from [`Self::of_object`], with its global symbols bound.
    pub fn bound_object<'n>(
        &self,
        bind: impl Fn(&str) -> Option<Binding<'n>>,
    ) -> Result<Vec<u8>, NativeError> {
        self.check_linkable()?;
        let mut table = Symbols::read(&self.object)?;
        for (name, symbol) in table.globals() {
            match bind(name) {
                Some(Binding::Defined(new)) => {
                    new.clone_into(name);
                    symbol.set_st_info(elf::STB_GLOBAL, symbol.st_type());
                    symbol.st_other = elf::STV_DEFAULT;
                }
                Some(Binding::Elsewhere(new)) => {
                    new.clone_into(name);
                    *symbol = Sym64::default();
                    symbol.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
                }
                None => {}
            }
        }
        table.write()
    }
}
