// Runs the user's code so that an exception, a crash or Ctrl-C ends one input alone. Rust can
// neither catch a C++ exception nor call sigsetjmp.
#include "guard.h"

#include <warplit-host/src/ffi.rs.h>

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <iostream>
#include <link.h>
#include <string>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace warplit {

// Nothing throws it. See throw_probe.cpp.
struct ThrowProbe {
  virtual ~ThrowProbe();
};

namespace {

struct Guard {
  sigjmp_buf Landing;
  volatile Ending How = Ending::Returned;
  volatile int32_t Code = 0;
  volatile uintptr_t Address = 0;
};

thread_local Guard *Innermost = nullptr;
// Set on the threads that have run our own code, as against those that the user's code started.
thread_local bool IsOurThread = false;
// As the user's code left it.
thread_local int UserErrno = 0;
char LastWords[1024];
size_t LastWordsSize = 0;
uintptr_t LibcBegin = 0, LibcEnd = 0;
timer_t InterruptAgain;
pid_t Owner = 0;
// A broken stack can crash the unwinder too.
thread_local bool IsUnwinding = false;

constexpr unsigned BacktraceSeconds = 10;
constexpr useconds_t KernelAnswerMicroseconds = 500'000;

void dieWithBacktrace(int Signal) {
  // Not fork(), which would wait for the lock of malloc.
  auto Copy = static_cast<pid_t>(getpid() == Owner ? syscall(SYS_fork) : -1);
  if (Copy == 0) {
    for (int Fatal : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM})
      signal(Fatal, [](int) { _exit(1); });
    alarm(BacktraceSeconds);
    print_backtrace(Signal == SIGTERM);
    _exit(0);
  }
  while (Copy > 0 && waitpid(Copy, nullptr, 0) < 0 && errno == EINTR) {
  }
  signal(Signal, SIG_DFL);
  raise(Signal);
}

void onCrash(int Signal, siginfo_t *Info, void *) {
  // abort() may come from inside malloc, whose lock would then stay taken.
  if (Innermost && Signal != SIGABRT) {
    if (!std::exchange(IsUnwinding, true)) {
      Innermost->Address = reinterpret_cast<uintptr_t>(Info->si_addr);
      Innermost->Code = Signal;
      note_backtrace();
    }
    IsUnwinding = false;
    leaveGuard(Ending::Signalled, Innermost->Code);
  }
  [[maybe_unused]] ssize_t Written = write(STDERR_FILENO, LastWords, LastWordsSize);
  dieWithBacktrace(Signal);
}

void onInterrupt(int, siginfo_t *, void *Context) {
  if (!Innermost)
    return;
  if (may_leave(reinterpret_cast<size_t>(Context), LibcBegin, LibcEnd))
    leaveGuard(Ending::Interrupted, SIGINT);
  itimerspec Soon{{0, 0}, {0, 100'000}};
  timer_settime(InterruptAgain, 0, &Soon, nullptr);
}

void handle(int Signal, void (*Handler)(int, siginfo_t *, void *)) {
  struct sigaction Action{};
  Action.sa_sigaction = Handler;
  // No mask to restore makes sigsetjmp free of system calls.
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(Signal, &Action, nullptr);
}

// The runner sends SIGTERM when a test runs out of time.
void onTermination(int, siginfo_t *, void *) {
  signal(SIGTERM, SIG_IGN);
  if (getpid() != Owner || !ask_where_kernels_wait())
    return dieWithBacktrace(SIGTERM);
  handle(SIGALRM, [](int, siginfo_t *, void *) { dieWithBacktrace(SIGTERM); });
  ualarm(KernelAnswerMicroseconds, 0);
}

bool catchCrashes() {
  static char Stack[1 << 20];
  Owner = getpid();
  handle(SIGTERM, onTermination);
  stack_t Alternate{Stack, 0, sizeof Stack};
  sigaltstack(&Alternate, nullptr);
  for (int Signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    handle(Signal, onCrash);
  return true;
}

void describeException(Outcome &Result) {
  const std::type_info *Type = abi::__cxa_current_exception_type();
  char *Name = Type ? abi::__cxa_demangle(Type->name(), nullptr, nullptr, nullptr) : nullptr;
  Result.exception_type = rust::String::lossy(Name ? Name : "unknown");
  free(Name);
  try {
    throw;
  } catch (const std::exception &Exception) {
    Result.exception_text = rust::String::lossy(Exception.what());
  } catch (const char *Text) {
    Result.exception_text = rust::String::lossy(Text ? Text : "");
  } catch (...) {
    return;
  }
  Result.has_exception_text = true;
}

template <class Work> Outcome guarded(Work Call) {
  [[maybe_unused]] static bool Installed = catchCrashes();
  Outcome Result{};
  Guard Here;
  Guard *const Outer = Innermost;
  if (sigsetjmp(Here.Landing, /*savemask=*/0) == 0) {
    Innermost = &Here;
    IsOurThread = true;
    try {
      errno = UserErrno;
      Call();
      UserErrno = errno;
    } catch (const ThrowProbe &) { // NOLINT(bugprone-empty-catch): it never matches
    } catch (...) {
      UserErrno = errno;
      Here.How = Ending::Threw;
      describeException(Result);
    }
  }
  Innermost = Outer;
  Result.ending = Here.How;
  Result.code = Here.Code;
  Result.address = Here.Address;
  return Result;
}

} // namespace

// NOLINTBEGIN(performance-no-int-to-ptr): Rust holds addresses as numbers

Outcome guardedCall(size_t Function, size_t Argument) {
  return guarded([=] { reinterpret_cast<void (*)(size_t)>(Function)(Argument); });
}

Outcome guardedMain(size_t Function, int32_t Count, size_t Arguments, int32_t &Status) {
  // As in a program of its own, an exception that nothing catches calls std::terminate.
  return guarded([&]() noexcept {
    Status = reinterpret_cast<int (*)(int, size_t, char **)>(Function)(Count, Arguments, environ);
  });
}

Outcome guardedPrint(size_t Printer, size_t Value, rust::Vec<uint8_t> &Text) {
  return guarded([&] {
    for (char Byte : reinterpret_cast<std::string (*)(size_t)>(Printer)(Value))
      Text.push_back(Byte);
  });
}

size_t exchangeGuard(size_t Next) {
  return reinterpret_cast<size_t>(std::exchange(Innermost, reinterpret_cast<Guard *>(Next)));
}

// NOLINTEND(performance-no-int-to-ptr)

void leaveGuard(Ending How, int32_t Code) {
  if (!Innermost)
    return;
  Innermost->How = How;
  Innermost->Code = Code;
  siglongjmp(Innermost->Landing, 1);
}

bool isInUserCode() { return Innermost || !IsOurThread; }

bool hasLostOutput() { return ferror(stdout); }

void flushStreams() {
  std::cout.flush();
  std::clog.flush();
  fflush(stdout);
  fflush(stderr);
}

void resetLibraryState() {
  for (std::ostream *Stream : {&std::cout, &std::cerr, &std::clog}) {
    Stream->copyfmt(std::ios(nullptr));
    Stream->clear();
  }
  std::cerr.setf(std::ios::unitbuf);
  std::cerr.tie(&std::cout);
  std::locale::global(std::locale::classic());
  UserErrno = 0;
  clearerr(stdout);
  srand(1); // NOLINT(bugprone-random-generator-seed): the seed that a new process has
}

void setLastWords(rust::Str Words) {
  LastWordsSize = std::min(Words.size(), sizeof LastWords);
  memcpy(LastWords, Words.data(), LastWordsSize);
}

void catchInterrupts() {
  dl_iterate_phdr(
      [](dl_phdr_info *Library, size_t, void *) {
        for (int I = 0; strstr(Library->dlpi_name, "/libc.so") && I < Library->dlpi_phnum; ++I)
          if (const auto &Segment = Library->dlpi_phdr[I]; Segment.p_flags & PF_X) {
            LibcBegin = Library->dlpi_addr + Segment.p_vaddr;
            LibcEnd = LibcBegin + Segment.p_memsz;
          }
        return 0;
      },
      nullptr);
  sigevent Event{};
  Event.sigev_notify = SIGEV_SIGNAL;
  Event.sigev_signo = SIGINT;
  timer_create(CLOCK_MONOTONIC, &Event, &InterruptAgain);
  handle(SIGINT, onInterrupt);
}

} // namespace warplit
