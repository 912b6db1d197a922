//! FileCheck and `-verify` engines with the verdicts of LLVM 22.
