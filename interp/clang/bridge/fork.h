#pragma once

#include "clang.h"

#include <unistd.h>

namespace warplit {

// Clang cannot undo a parse, so a question that needs one goes to a copy of this process. There is
// no answer if the copy crashes.
template <class Answer> std::optional<Answer> inForkedCopy(llvm::function_ref<Answer()> Ask) {
  int Pipe[2];
  pid_t Child = pipe(Pipe) == 0 ? fork() : -1;
  if (Child < 0)
    llvm::report_fatal_error("cannot fork to look at an input");
  Answer Given{};
  if (Child == 0) {
    Given = Ask();
    _exit(write(Pipe[1], &Given, sizeof Given) != sizeof Given);
  }
  close(Pipe[1]);
  bool Came = llvm::sys::RetryAfterSignal(-1, read, Pipe[0], &Given, sizeof Given) == sizeof Given;
  close(Pipe[0]);
  return Came ? std::optional(Given) : std::nullopt;
}

} // namespace warplit
