// Calls into the user's code. `src/ffi.rs` says what each function does.
#pragma once

#include <rust/cxx.h>

namespace warplit {

enum class Ending : uint8_t;
struct Outcome;

Outcome guardedCall(size_t Function, size_t Argument);
Outcome guardedMain(size_t Function, int32_t Count, size_t Arguments, int32_t &Status);
Outcome guardedPrint(size_t Printer, size_t Value, rust::Vec<uint8_t> &Text);
void leaveGuard(Ending, int32_t Code);
size_t exchangeGuard(size_t Guard);
void setLastWords(rust::Str);
void catchInterrupts();
void flushStreams();
bool hasLostOutput();
size_t findExec(rust::Str Name, size_t End);
size_t allocatorReplacer();
void resetLibraryState();

// Whether this thread is running the user's code, and not ours on its behalf.
bool isInUserCode();

} // namespace warplit
