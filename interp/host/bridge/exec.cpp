// exec and its kin, for a script. The real ones would replace the interpreter before its verdict,
// so the new program is run as a child, and the script ends with its status.
#include "guard.h"

#include <cerrno>
#include <cstdarg>
#include <spawn.h>
#include <string_view>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace warplit {
namespace {

pid_t Owner;
void (*EndScript)(int32_t Status);

template <bool Search> int run(const char *File, char *const *Arguments, char *const *Variables) {
  if (getpid() != Owner)
    return Search ? execvpe(File, Arguments, Variables) : execve(File, Arguments, Variables);
  pid_t Child = 0;
  int Status = 0;
  errno =
      (Search ? posix_spawnp : posix_spawn)(&Child, File, nullptr, nullptr, Arguments, Variables);
  if (errno != 0)
    return -1;
  while (waitpid(Child, &Status, 0) < 0 && errno == EINTR)
    ;
  EndScript(WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status));
  return -1;
}

template <bool Search> int runVector(const char *File, char *const *Arguments) {
  return run<Search>(File, Arguments, environ);
}

// NOLINTNEXTLINE(cert-dcl50-cpp): it stands in for a variadic function
template <bool Search, bool HasVariables> int runList(const char *File, char *First, ...) {
  std::vector<char *> Arguments{First};
  va_list Rest;
  va_start(Rest, First);
  while (Arguments.back())
    Arguments.push_back(va_arg(Rest, char *));
  char **Variables = HasVariables ? va_arg(Rest, char **) : environ;
  va_end(Rest);
  return run<Search>(File, Arguments.data(), Variables);
}

template <class Function> size_t addressOf(Function *Given) {
  return reinterpret_cast<size_t>(Given);
}

} // namespace

size_t findExec(rust::Str Name, size_t End) {
  std::pair<std::string_view, size_t> All[] = {
      {"execve", addressOf(run<false>)},           {"execvpe", addressOf(run<true>)},
      {"execv", addressOf(runVector<false>)},      {"execvp", addressOf(runVector<true>)},
      {"execl", addressOf(runList<false, false>)}, {"execlp", addressOf(runList<true, false>)},
      {"execle", addressOf(runList<false, true>)}};
  Owner = getpid();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Rust holds addresses as numbers
  EndScript = reinterpret_cast<void (*)(int32_t)>(End);
  for (auto [Known, Address] : All)
    if (Known == std::string_view(Name.data(), Name.size()))
      return Address;
  return 0;
}

} // namespace warplit
