//! The functions that the emulator does not have. Calling one is an error that names it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use inkwell::context::Context;
use inkwell::targets::FileType;
use libloading::Library;

use super::without_context;
use crate::status::Status;
use crate::unpoisoned;
use warplit_base::toolkit::Toolkit;
use warplit_host::Libraries;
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

/// Whether the driver's functions are being called by the real libcudart, on our behalf.
static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

pub(super) fn find(name: &str, toolkit: &Toolkit) -> Option<usize> {
    if FORWARDED.contains(&name) {
        return real_function(name, toolkit);
    }
    is_refused(name, toolkit).then(|| stubs(&[name.to_owned()]).ok()?.pop())?
}

/// Whether a function that is not emulated is one of NVIDIA's, and needs a GPU.
pub(super) fn is_refused(name: &str, toolkit: &Toolkit) -> bool {
    match name
        .split(char::is_uppercase)
        .next()
        .filter(|&prefix| prefix != name)
    {
        Some(prefix) if prefix.trim_start_matches('_') == "cuda" => {
            !FORWARDED.contains(&name) && real_function(name, toolkit).is_some()
        }
        Some(prefix) => LIBRARIES.contains(&prefix) && !is_the_users(name, prefix, toolkit),
        None => false,
    }
}

extern "C" fn refuse_driver() -> i32 {
    const CONSTRUCT: &str = "a library's call of the driver, libcuda.so.1, which it also makes if it has a \
        static CUDA runtime (link it with -cudart shared)";
    match IS_EXPECTED.load(Relaxed) {
        true => Status::NotSupported as i32,
        false => without_context(|cpu| Err(cpu.refuse(CONSTRUCT))),
    }
}

/// Takes the name of the driver, so that code which opens it is refused, and never reaches a GPU.
pub(super) fn hide_driver() -> std::io::Result<()> {
    static DONE: AtomicBool = AtomicBool::new(false);
    let entries = [
        "cuInit",
        "cuDriverGetVersion",
        "cuGetProcAddress",
        "cuGetProcAddress_v2",
    ];
    let symbols = entries.map(|name| (name.to_owned(), refuse_driver as *const () as usize));
    match DONE.swap(true, Relaxed) {
        true => Ok(()),
        false => Libraries::stand_in("libcuda.so.1", &symbols, false),
    }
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
    // SAFETY: its initialisers have no precondition, and it is never unloaded. The function that is
    // called has that type, and the symbol is read as an address alone.
    unsafe {
        let open = || {
            let library =
                Library::new(toolkit.shared_object("cudart").unwrap_or_else(fallback)).ok()?;
            // Its first call looks for a driver, whatever it is.
            let _ = hide_driver();
            let first = library
                .get::<extern "C" fn(i32) -> usize>(FORWARDED[0].as_bytes())
                .ok()?;
            IS_EXPECTED.store(true, Relaxed);
            first(0);
            IS_EXPECTED.store(false, Relaxed);
            Some(library)
        };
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

/// Compiles functions that refuse by name, whatever their arguments.
pub(super) fn stubs(new: &[String]) -> warplit_llvm::Result<Vec<usize>> {
    let mut names = unpoisoned(NAMES.lock());
    let (numbers, context) = (names.len()..names.len() + new.len(), Context::create());
    let (module, builder) = (context.create_module("stubs"), context.create_builder());
    let (status, word) = (context.i32_type(), context.i64_type());
    let callee = word.const_int(refuse as *const () as u64, false);
    let callee = callee.const_to_pointer(context.ptr_type(Default::default()));
    for number in numbers.clone() {
        let function =
            module.add_function(&format!("stub.{number}"), status.fn_type(&[], false), None);
        builder.position_at_end(context.append_basic_block(function, ""));
        let number = word.const_int(number as u64, false).into();
        builder
            .build_indirect_call(status.fn_type(&[word.into()], false), callee, &[number], "")
            .and_then(|call| {
                builder.build_return(Some(&call.try_as_basic_value().unwrap_basic()))
            })?;
    }
    names.extend_from_slice(new);
    let mut stubs = unpoisoned(STUBS.lock());
    let jit = match &mut *stubs {
        Some(jit) => jit,
        none => none.insert(Jit::new()?),
    };
    jit.add_object(&target::emit(&module, &target::host(0), FileType::Object)?)?;
    numbers
        .map(|number| jit.address(&format!("stub.{number}")))
        .collect()
}
