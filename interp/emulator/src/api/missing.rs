//! The functions that the emulator does not have. Calling one is an error that names it.
#![allow(unsafe_code)]

use std::sync::{Mutex, OnceLock};

use inkwell::context::Context;
use inkwell::targets::FileType;
use libloading::Library;

use super::without_context;
use crate::unpoisoned;
use warplit_base::toolkit::Toolkit;
use warplit_llvm::Jit;
use warplit_llvm::target;

/// libcudart does these without a driver.
const FORWARDED: [&str; 3] = [
    "cudaGetErrorName",
    "cudaGetErrorString",
    "cudaCreateChannelDesc",
];
/// How the functions of the driver and of the libraries that need a GPU begin, before a capital.
const LIBRARIES: [&str; 9] = [
    "cu", "cublas", "cublasLt", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl",
];

static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());
static STUBS: Mutex<Option<Jit>> = Mutex::new(None);

pub(super) fn find(name: &str, toolkit: &Toolkit) -> Option<usize> {
    let prefix = name
        .split(char::is_uppercase)
        .next()
        .filter(|&prefix| prefix != name)?;
    if prefix.trim_start_matches('_') == "cuda" {
        let real = real_function(name, toolkit)?;
        if FORWARDED.contains(&name) {
            return Some(real);
        }
    } else if !LIBRARIES.contains(&prefix) || is_the_users(name, prefix, toolkit) {
        return None;
    }
    stub(name).ok()
}

/// Whether the toolkit has the headers of the library that `prefix` suggests, and they lack `name`.
fn is_the_users(name: &str, prefix: &str, toolkit: &Toolkit) -> bool {
    let library = if prefix == "cu" { "cuda" } else { prefix };
    let files = toolkit
        .include_dirs
        .iter()
        .flat_map(std::fs::read_dir)
        .flatten()
        .flatten();
    let mut headers = files
        .filter(|file| file.file_name().to_string_lossy().starts_with(library))
        .flat_map(|file| std::fs::read_to_string(file.path()))
        .peekable();
    // A suffix such as `_v2_ptsz` may be pasted on by a macro.
    let stem = name.split('_').next().unwrap_or(name);
    let declares = |text: String| {
        let mut rests = text.split(stem).skip(1);
        rests.any(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    headers.peek().is_some() && !headers.any(declares)
}

fn real_function(name: &str, toolkit: &Toolkit) -> Option<usize> {
    static RUNTIME: OnceLock<Option<Library>> = OnceLock::new();
    let fallback = || format!("libcudart.so.{}", toolkit.version().0).into();
    // SAFETY: its initialisers have no precondition, and it is never unloaded. The symbol is read
    // as an address alone.
    unsafe {
        let open = || Library::new(toolkit.shared_object("cudart").unwrap_or_else(fallback)).ok();
        let symbol = RUNTIME
            .get_or_init(open)
            .as_ref()?
            .get::<usize>(name.as_bytes());
        symbol.ok().map(|address| *address)
    }
}

extern "C" fn refuse(number: usize) -> i32 {
    let name = unpoisoned(NAMES.lock())[number].clone();
    without_context(|cpu| Err(cpu.refuse(&format!("the function '{name}'"))))
}

/// Compiles a function that refuses by name, whatever its arguments.
fn stub(name: &str) -> warplit_llvm::Result<usize> {
    let mut names = unpoisoned(NAMES.lock());
    let (symbol, context) = (format!("stub.{}", names.len()), Context::create());
    let module = context.create_module("stub");
    let (status, word) = (context.i32_type(), context.i64_type());
    let function = module.add_function(&symbol, status.fn_type(&[], false), None);
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(function, ""));
    let callee = word.const_int(refuse as *const () as u64, false);
    let callee = callee.const_to_pointer(context.ptr_type(Default::default()));
    let number = word.const_int(names.len() as u64, false).into();
    builder
        .build_indirect_call(status.fn_type(&[word.into()], false), callee, &[number], "")
        .and_then(|call| builder.build_return(Some(&call.try_as_basic_value().unwrap_basic())))?;
    names.push(name.to_owned());
    let mut stubs = unpoisoned(STUBS.lock());
    let jit = match &mut *stubs {
        Some(jit) => jit,
        none => none.insert(Jit::new()?),
    };
    jit.add_object(&target::emit(&module, &target::host(0), FileType::Object)?)?;
    jit.address(&symbol)
}
