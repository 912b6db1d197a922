//! The CUDA runtime, as the script's host code calls it.

/// Defines `$table`, which lists functions by name. A rule has some names, their parameters, and a
/// body that returns a `Result` and in which `$cpu` is the current device. A parameter with no type
/// is one word. `$enter` is [`with_context`] or [`without_context`].
/// `PER_THREAD` picks the form in which the null stream is the thread's own.
macro_rules! functions {
    ($table:ident, $enter:ident, $cpu:ident; $([$($name:ident),+] ($($parameter:ident $(: $kind:ty)?),*) => $body:expr;)*) => {
        pub(super) fn $table<const PER_THREAD: bool>() -> Vec<crate::api::Function> {
            vec![$({
                #[allow(unused_variables)]
                extern "C" fn function<const PER_THREAD: bool>($($parameter: functions!(@type $($kind)?)),*) -> i32 {
                    crate::streams::choose_default(PER_THREAD);
                    crate::api::$enter(|$cpu| $body)
                }
                (&[$(stringify!($name)),+], function::<PER_THREAD> as *const ())
            }),*]
        }
    };
    (@type) => { usize };
    (@type $kind:ty) => { $kind };
}

mod advice;
mod arrays;
mod attributes;
mod capture;
mod copies;
mod device;
mod graphs;
mod instances;
mod launch;
mod libraries;
mod limits;
mod memory;
mod missing;
mod nodes;
mod pools;
mod streams;
mod symbols;
mod textures;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::LazyLock;

pub(super) use advice::Advice;
pub(super) use libraries::interpose;
pub(super) use limits::Limits;

use super::access::Pointer;
use super::status::{Result, Status, require};
use super::work::IN_HOST_FUNCTION;
use super::{Cpu, devices};
use warplit_base::toolkit::Toolkit;
use warplit_host::guard::shielded;

thread_local! {
    static LAST_ERROR: Cell<Option<Status>> = const { Cell::new(None) };
}

/// Its names, and its address.
type Function = (&'static [&'static str], *const ());

/// By the names of CUDA 13. Where a function of CUDA 12 had other parameters, that is `NAME_v1`.
static FUNCTIONS: [LazyLock<HashMap<&str, usize>>; 2] = [
    LazyLock::new(all_functions::<false>),
    LazyLock::new(all_functions::<true>),
];

fn all_functions<const PER_THREAD: bool>() -> HashMap<&'static str, usize> {
    let tables = [
        advice::table::<PER_THREAD>,
        arrays::table::<PER_THREAD>,
        attributes::table::<PER_THREAD>,
        capture::table::<PER_THREAD>,
        copies::table::<PER_THREAD>,
        device::table::<PER_THREAD>,
        device::queries::<PER_THREAD>,
        device::without_device,
        graphs::table::<PER_THREAD>,
        instances::table::<PER_THREAD>,
        launch::attributes::<PER_THREAD>,
        launch::find::<PER_THREAD>,
        launch::find_configuration::<PER_THREAD>,
        limits::table::<PER_THREAD>,
        memory::table::<PER_THREAD>,
        memory::queries::<PER_THREAD>,
        graphs::creation::<PER_THREAD>,
        nodes::table::<PER_THREAD>,
        pools::table::<PER_THREAD>,
        streams::table::<PER_THREAD>,
        symbols::table::<PER_THREAD>,
        textures::table::<PER_THREAD>,
    ];
    let functions = tables.into_iter().flat_map(|table| table());
    functions
        .flat_map(|(names, address)| names.iter().map(move |&name| (name, address as usize)))
        .collect()
}

pub(super) fn find(symbol: &str, toolkit: &Toolkit) -> Option<usize> {
    find_own(symbol, toolkit).or_else(|| missing::find(symbol, toolkit))
}

fn find_own(symbol: &str, toolkit: &Toolkit) -> Option<usize> {
    symbol
        .trim_start_matches('_')
        .starts_with("cuda")
        .then_some(())?;
    let per_thread = symbol
        .strip_suffix("_ptsz")
        .or(symbol.strip_suffix("_ptds"));
    let name = per_thread.unwrap_or(symbol);
    let functions = &FUNCTIONS[usize::from(per_thread.is_some())];
    let found = |name: &str| functions.get(name).copied();
    let emulated = match (toolkit.version().0, name.rsplit_once("_v")) {
        (13.., _) => found(name),
        (_, Some(("cudaStreamGetCaptureInfo", "2"))) => found("cudaStreamGetCaptureInfo_v1"),
        (_, Some((stem, _))) => found(stem),
        (_, None) if name == "cudaMemcpyBatchAsync" => None,
        (_, None) if name == "cudaThreadSynchronize" => found("cudaDeviceSynchronize"),
        (_, None) => found(&format!("{name}_v1")).or_else(|| found(name)),
    };
    emulated.or_else(|| libraries::find(name))
}

/// Makes a call, and keeps its error for `cudaGetLastError`.
fn answer(call: impl FnOnce() -> Result) -> i32 {
    match shielded(call) {
        Ok(()) => 0,
        Err(Status::NotReady) => Status::NotReady as i32,
        Err(status) => {
            LAST_ERROR.set(Some(status));
            status as i32
        }
    }
}

/// For a call that works even after a fault.
fn without_context(call: impl FnOnce(&Cpu) -> Result) -> i32 {
    answer(|| call(&*devices::current()?))
}

fn with_context(call: impl FnOnce(&Cpu) -> Result) -> i32 {
    without_context(|cpu| {
        require(!IN_HOST_FUNCTION.get(), Status::NotPermitted)?;
        cpu.usable().and_then(|()| call(cpu))
    })
}

/// Stores a result where the script asked for it.
fn put<T: Copy>(pointer: Pointer, value: T) -> Result {
    pointer
        .span(size_of::<T>())
        .map(|place| place.write(0, value))
}

/// The same, where null means that the result is not wanted.
fn offer<T: Copy>(pointer: Pointer, value: T) -> Result {
    put(pointer, value).or(Ok(()))
}

/// Stores `values` in a list with that much `room`, whose rest gets `filler`.
fn put_list<T: Copy>(
    list: Pointer,
    room: usize,
    values: impl IntoIterator<Item = T>,
    filler: T,
) -> Result {
    let slots = list.span(room.saturating_mul(size_of::<T>()))?;
    let values = values.into_iter().chain(std::iter::repeat(filler));
    for (index, value) in values.take(room).enumerate() {
        slots.write(index * size_of::<T>(), value);
    }
    Ok(())
}

/// A `cudaExtent` that is passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
struct Size(crate::texture::Extent);

/// `cudaMemLocation`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Location {
    kind: u32,
    id: i32,
}

impl Location {
    /// The values of `cudaMemLocationType`. Those after these are parts of the host.
    const DEVICE: u32 = 1;
    const HOST: u32 = 2;

    fn device(self) -> Result<usize> {
        require(self.kind == Self::DEVICE, Status::InvalidValue)?;
        Ok(devices::numbered(self.id)
            .or(Err(Status::InvalidValue))?
            .number)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::path::Path;

    fn text_under(folder: &Path) -> String {
        let paths = folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let text = |path: std::path::PathBuf| match path.is_dir() {
            true => text_under(&path),
            false => std::fs::read_to_string(path).unwrap_or_default(),
        };
        paths.map(text).collect()
    }

    #[test]
    fn every_function_is_in_a_conformance_program() {
        let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../suites/conformance");
        // The compiler and the toolkit's templates make some calls for the program.
        let text = text_under(&suite)
            .replace(
                "<<<",
                " __cudaPushCallConfiguration __cudaPopCallConfiguration ",
            )
            .replace("cudaLaunchKernelEx(", "cudaLaunchKernelExC(");
        let code = text.lines().flat_map(|line| line.split("//").next());
        let words: HashSet<_> = code
            .flat_map(|line| line.split(|c: char| c != '_' && !c.is_alphanumeric()))
            .collect();
        let names = super::FUNCTIONS[0].keys();
        let mut untested: Vec<_> = names
            .filter(|name| !words.contains(name.trim_end_matches("_v1")))
            .collect();
        untested.sort();
        assert!(untested.is_empty(), "no program calls {untested:?}");
    }
}
