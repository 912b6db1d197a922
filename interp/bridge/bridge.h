// The whole interface between Rust and C++: text in; LLVM modules and JSON records out.
#pragma once

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Types.h>
#include <stddef.h>
#include <stdint.h>

extern "C" {

struct WlBytes {
  const char *data;
  size_t size;
};

// Receives bytes that are valid during the call alone.
struct WlSink {
  void *state;
  void (*write)(void *state, WlBytes bytes);
};

// One Clang front end. It lives as long as its process, and after an error it is good for
// `wl_frontend_report` alone.
struct WlFrontend;

WlFrontend *wl_frontend_create(WlBytes options);
// The module is null after an error, and otherwise the caller's.
LLVMModuleRef wl_frontend_parse(WlFrontend *, WlBytes input, WlBytes text);
// Runs the action that the flags select over one whole file.
void wl_frontend_run_whole(WlBytes options, WlBytes text, WlSink report);
// Everything recorded since the previous report.
void wl_frontend_report(WlFrontend *, WlSink report);
// Calls the sink with the path, then the content, of each file of the user's read since last time.
void wl_frontend_user_files(WlFrontend *, WlSink files);
// Until the next parse ends, `path` holds `content` whatever the disk says.
void wl_frontend_pin_file(WlFrontend *, WlBytes path, WlBytes content);
void wl_frontend_add_include_path(WlFrontend *, WlBytes directory, bool angled);
// Calls the sink with every identifier seen so far.
void wl_frontend_identifiers(WlFrontend *, WlSink names);
// Writes nothing if a precompiled header would lose part of the state.
void wl_frontend_precompile(WlFrontend *, WlSink header);

// The edits of IR that LLVM's C interface lacks.

// Reads the definitions in `names` (NUL-separated) out of bitcode; null if it is damaged.
LLVMModuleRef wl_ir_extract(LLVMContextRef, WlBytes bitcode, WlBytes names);
// Links what the module uses out of a bitcode library.
bool wl_ir_link_needed(LLVMModuleRef, WlBytes library);
// Turns each indirect call into a choice among direct ones, and a trap.
void wl_ir_expand_indirect_calls(LLVMModuleRef, const LLVMValueRef *targets, size_t count);
// Replaces every use of a function but the calls of it.
void wl_ir_replace_address(LLVMValueRef function, LLVMValueRef replacement);
// Writes a variable's initial bytes, and the addresses in them as JSON.
bool wl_ir_initial_bytes(LLVMValueRef variable, uint8_t *zeroed, WlSink relocations);
void wl_ir_use_emulated_tls(LLVMTargetMachineRef);

// Writing modules out.

// The passes that turn a module into an object file. The machine must outlive them.
struct WlObjectWriter;

// Null if the machine writes no object files.
WlObjectWriter *wl_object_writer_create(LLVMTargetMachineRef);
void wl_object_writer_run(WlObjectWriter *, LLVMModuleRef, WlSink object);
void wl_object_writer_dispose(WlObjectWriter *);
// With no symbol table, which only a system linker reads.
void wl_write_bitcode(LLVMModuleRef, WlSink bitcode);

// Running the user's code.

enum WlEnding : int32_t { WlReturned, WlThrew, WlSignalled, WlExited, WlInterrupted };

struct WlOutcome {
  WlEnding ending;
  int32_t code; // The signal or the exit status.
  uintptr_t address;
};

// Calls `function(argument)`. If it throws, the sink gets the type and then the message.
WlOutcome wl_guard_call(void (*function)(void *), void *argument, WlSink exception);
// Ends the innermost guarded call of this thread. Returns only if there is none.
void wl_guard_leave(WlEnding, int32_t code);
// While suspended, the thread counts as outside any guarded call.
void *wl_guard_suspend();
void wl_guard_resume(void *guard);
// What a crash outside a guarded call prints before the process dies.
void wl_guard_set_last_words(WlBytes);
void wl_guard_catch_interrupts();
void wl_flush_streams();
void wl_reset_library_state();
// Calls a function that returns a std::string.
void wl_call_printer(void *function, const void *value, WlSink text);
}
