//! Keeps host code from the managed and pinned memory that unfinished work uses.
//!
//! Its pages are closed. If the host then touches other bytes of such a page, our handler of the
//! fault opens it. Any other fault goes on to the guard, which has the device explain it.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

use nix::libc;
use rangemap::{RangeMap, RangeSet};

use super::operation::HostUse;
use crate::pages::PAGE;
use crate::unpoisoned;

/// The number of some work, and what to call it.
type Claim = Arc<(u64, String)>;
type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

#[derive(Default)]
struct Claims {
    read: RangeMap<usize, Claim>,
    written: RangeMap<usize, Claim>,
    /// The pages that were closed, though the handler may have opened some.
    closed: RangeSet<usize>,
    /// How often they have all been opened.
    openings: u64,
    /// How much work is being done. The pages are open meanwhile, since it uses the same addresses.
    running: usize,
}

/// A handler of signals can find nothing but a static. Nobody touches a closed page while holding it.
fn claims() -> MutexGuard<'static, Claims> {
    static CLAIMS: LazyLock<Mutex<Claims>> = LazyLock::new(Mutex::default);
    unpoisoned(CLAIMS.lock())
}

/// If it fails, only a use by host code goes unnoticed.
fn protect(pages: &Range<usize>, protection: c_int) {
    // SAFETY: they are of a live allocation, to which no Rust reference points. Freeing or
    // unregistering one waits for all work, and so ends its claims.
    unsafe { libc::mprotect(pages.start as _, pages.len(), protection) };
}

impl Claims {
    fn open(&mut self) {
        for pages in std::mem::take(&mut self.closed) {
            protect(&pages, libc::PROT_READ | libc::PROT_WRITE);
            self.openings += 1;
        }
    }

    fn close(&mut self) {
        if self.running > 0 || (self.read.is_empty() && self.written.is_empty()) {
            return;
        }
        let can_share = handles_faults();
        // A system call fails on a closed page, so the ends of a long run are left open.
        let pages_of = |(run, _): (&Range<usize>, _)| {
            let inner = run.start.next_multiple_of(PAGE)..run.end / PAGE * PAGE;
            let outer = run.start / PAGE * PAGE..run.end.next_multiple_of(PAGE);
            Some(inner)
                .filter(|it| !it.is_empty())
                .or(can_share.then_some(outer))
        };
        for (runs, protection) in [
            (&self.read, libc::PROT_READ),
            (&self.written, libc::PROT_NONE),
        ] {
            for pages in runs.iter().filter_map(pages_of).collect::<RangeSet<_>>() {
                protect(&pages, protection);
                self.closed.insert(pages);
            }
        }
    }
}

/// Opens the pages until it is dropped.
pub(crate) struct Opened(());

impl Opened {
    pub(crate) fn new() -> Self {
        let mut claims = claims();
        claims.open();
        claims.running += 1;
        Self(())
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        let mut claims = claims();
        claims.running -= 1;
        claims.close();
    }
}

/// The work `number`, which is being done, uses these bytes.
pub(super) fn claim(number: u64, bytes: HostUse, name: impl FnOnce() -> String) {
    if !(bytes.read.is_empty() && bytes.written.is_empty()) {
        let (claim, mut claims) = (Arc::new((number, name())), claims());
        let each = |runs: Vec<_>| runs.into_iter().map(|run| (run, claim.clone()));
        claims.read.extend(each(bytes.read));
        claims.written.extend(each(bytes.written));
    }
}

/// Ends the claims of the work that `is_awaited`.
pub(super) fn release(is_awaited: impl Fn(u64) -> bool) {
    let claims = &mut *claims();
    let before = claims.read.len() + claims.written.len();
    for runs in [&mut claims.read, &mut claims.written] {
        let all = std::mem::take(runs).into_iter();
        runs.extend(all.filter(|(_, claim)| !is_awaited(claim.0)));
    }
    if claims.read.len() + claims.written.len() < before {
        claims.open();
        claims.close();
    }
}

/// Why host code may not touch the byte that is at `place` in words, if it has to wait first.
pub(crate) fn explain(address: usize, place: &str) -> Option<String> {
    let claims = claims();
    let written = claims
        .written
        .get(&address)
        .map(|it| (it, "accessed", "writes"));
    let (claim, did, does) =
        written.or(claims.read.get(&address).map(|it| (it, "changed", "reads")))?;
    Some(format!(
        "host code {did} memory {place} without waiting for {}, which {does} it; call cudaDeviceSynchronize first",
        claim.1
    ))
}

static PREVIOUS: OnceLock<Option<Handler>> = OnceLock::new();

/// Puts our handler before the one that there is, once. Returns whether it is still the first.
fn handles_faults() -> bool {
    let ours = on_fault as Handler as usize;
    // SAFETY: zero is a valid action, and one with `SA_SIGINFO` has a handler of that type.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &raw mut action);
        PREVIOUS.get_or_init(|| {
            let is_handler =
                action.sa_flags & libc::SA_SIGINFO != 0 && action.sa_sigaction > libc::SIG_IGN;
            is_handler.then(|| {
                let previous = std::mem::replace(&mut action.sa_sigaction, ours);
                libc::sigaction(libc::SIGSEGV, &raw const action, std::ptr::null_mut());
                std::mem::transmute::<usize, Handler>(previous)
            })
        });
        action.sa_sigaction == ours
    }
}

/// Whether the access can be tried again.
fn forgives(address: usize, writes: bool) -> bool {
    thread_local! {
        static OPENINGS_SEEN: Cell<u64> = const { Cell::new(0) };
    }
    let claims = claims();
    if !claims.closed.contains(&address) {
        // Another thread may have opened the page since.
        return OPENINGS_SEEN.replace(claims.openings) != claims.openings;
    }
    let is_bug =
        claims.written.contains_key(&address) || (writes && claims.read.contains_key(&address));
    if !is_bug {
        let page = address / PAGE * PAGE;
        protect(&(page..page + PAGE), libc::PROT_READ | libc::PROT_WRITE);
    }
    !is_bug
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    /// Linux's code for a page that is mapped but closed, and x86-64's bit for a write.
    const ACCESS_ERROR: c_int = 2;
    const WRITE: i64 = 2;
    // SAFETY: the kernel passes both.
    let (code, address, error) = unsafe {
        let registers = (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        (
            (*info).si_code,
            (*info).si_addr() as usize,
            registers[libc::REG_ERR as usize],
        )
    };
    if !(code == ACCESS_ERROR && forgives(address, error & WRITE != 0))
        && let Some(Some(previous)) = PREVIOUS.get()
    {
        previous(signal, info, context);
    }
}
