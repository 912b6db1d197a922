//! Everything that depends on the processor being x86-64.
#![allow(unsafe_code)]

use nix::libc;

/// Where the system keeps its shared libraries.
pub const LIBRARY_FOLDERS: [&str; 5] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/lib/x86_64-linux-gnu",
];

/// The processor's number in an ELF header.
pub const ELF_MACHINE: u16 = libc::EM_X86_64;
/// `R_X86_64_32` and `R_X86_64_32S`, which code has that is not position-independent.
pub const SHORT_ADDRESS_RELOCATIONS: [u32; 2] = [10, 11];

/// The attributes by which Clang names the processor on each host function, as LLVM's text.
pub const FUNCTION_ATTRIBUTES: &str = r#""min-legal-vector-width"="0" "target-cpu"="x86-64"
    "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic""#;

/// Where a signal found a thread.
pub struct Interruption {
    /// The address of the next instruction.
    pub address: usize,
    /// Whether the thread was waiting in a system call.
    pub in_system_call: bool,
}

impl Interruption {
    /// # Safety
    /// `context` must be the third argument of a signal handler that is running.
    pub unsafe fn of(context: usize) -> Self {
        // SAFETY: the caller's promise.
        let registers = unsafe { (*(context as *const libc::ucontext_t)).uc_mcontext.gregs };
        let next = registers[libc::REG_RIP as usize];
        Self {
            address: next as usize,
            // `syscall` leaves its return address in RCX.
            in_system_call: registers[libc::REG_RCX as usize] == next,
        }
    }
}

/// The fields of a `long double`, which is x87's 80-bit format.
pub struct LongDouble {
    /// 1 if it is negative.
    pub sign: u128,
    /// With its bias.
    pub exponent: u128,
    /// With its leading bit.
    pub significand: u64,
}

impl LongDouble {
    /// The widths of the exponent, and of the significand after its leading bit.
    pub const WIDTHS: (u32, i32) = (15, 63);

    /// Takes apart the bits as they lie in memory.
    pub fn of(bits: u128) -> Self {
        Self {
            sign: bits >> 79 & 1,
            exponent: bits >> 64 & 0x7fff,
            significand: bits as u64,
        }
    }
}
