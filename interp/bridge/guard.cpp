// Runs the user's code so that an exception, a crash or Ctrl-C ends one input alone. Rust can
// neither catch a C++ exception nor call sigsetjmp.
#include "bridge.h"

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <iostream>
#include <link.h>
#include <string>
#include <ucontext.h>
#include <unistd.h>
#include <utility>

namespace {

struct Guard {
  sigjmp_buf Landing;
  volatile WlOutcome Outcome{};
};

thread_local Guard *Innermost = nullptr;
char LastWords[1024];
size_t LastWordsSize = 0;
uintptr_t LibcBegin = 0, LibcEnd = 0;
timer_t InterruptAgain;

void send(WlSink Sink, const char *Text) { Sink.write(Sink.state, {Text, strlen(Text)}); }

void onCrash(int Signal, siginfo_t *Info, void *) {
  // abort() may come from inside malloc, whose lock would then stay taken.
  if (Innermost && Signal != SIGABRT) {
    Innermost->Outcome.address = reinterpret_cast<uintptr_t>(Info->si_addr);
    wl_guard_leave(WlSignalled, Signal);
  }
  [[maybe_unused]] ssize_t Written = write(STDERR_FILENO, LastWords, LastWordsSize);
  signal(Signal, SIG_DFL);
  raise(Signal);
}

// Inside libc a lock may be held, except where it waits in a system call.
bool safeToLeave(const ucontext_t &Context) {
  uintptr_t Next = Context.uc_mcontext.gregs[REG_RIP];
  bool Waiting = Context.uc_mcontext.gregs[REG_RCX] == greg_t(Next);
  return Waiting || Next < LibcBegin || Next >= LibcEnd;
}

void onInterrupt(int, siginfo_t *, void *Context) {
  if (!Innermost)
    return;
  if (safeToLeave(*static_cast<ucontext_t *>(Context)))
    wl_guard_leave(WlInterrupted, SIGINT);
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

bool catchCrashes() {
  static char Stack[1 << 16];
  stack_t Alternate{Stack, 0, sizeof Stack};
  sigaltstack(&Alternate, nullptr);
  for (int Signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    handle(Signal, onCrash);
  return true;
}

void describeException(WlSink Sink) {
  const std::type_info *Type = abi::__cxa_current_exception_type();
  char *Name = Type ? abi::__cxa_demangle(Type->name(), nullptr, nullptr, nullptr) : nullptr;
  send(Sink, Name ? Name : "unknown");
  free(Name);
  try {
    throw;
  } catch (const std::exception &Exception) {
    send(Sink, Exception.what());
  } catch (const char *Text) {
    send(Sink, Text ? Text : "");
  } catch (...) {
  }
}

} // namespace

WlOutcome wl_guard_call(void (*Function)(void *), void *Argument, WlSink Exception) {
  [[maybe_unused]] static bool Installed = catchCrashes();
  Guard Here;
  Guard *const Outer = Innermost;
  if (sigsetjmp(Here.Landing, /*savemask=*/0) == 0) {
    Innermost = &Here;
    try {
      Function(Argument);
    } catch (...) {
      Here.Outcome.ending = WlThrew;
      describeException(Exception);
    }
  }
  Innermost = Outer;
  return {Here.Outcome.ending, Here.Outcome.code, Here.Outcome.address};
}

void wl_guard_leave(WlEnding Ending, int32_t Code) {
  if (!Innermost)
    return;
  Innermost->Outcome.ending = Ending;
  Innermost->Outcome.code = Code;
  siglongjmp(Innermost->Landing, 1);
}

void *wl_guard_suspend() { return std::exchange(Innermost, nullptr); }

void wl_guard_resume(void *Suspended) { Innermost = static_cast<Guard *>(Suspended); }

void wl_flush_streams() {
  std::cout.flush();
  std::clog.flush();
  fflush(stdout);
  fflush(stderr);
}

void wl_reset_library_state() {
  for (std::ostream *Stream : {&std::cout, &std::cerr, &std::clog}) {
    Stream->copyfmt(std::ios(nullptr));
    Stream->clear();
  }
  std::cerr.setf(std::ios::unitbuf);
  std::cerr.tie(&std::cout);
  std::locale::global(std::locale::classic());
  srand(1); // NOLINT(bugprone-random-generator-seed): the seed that a new process has
}

void wl_guard_set_last_words(WlBytes Words) {
  LastWordsSize = std::min(Words.size, sizeof LastWords);
  memcpy(LastWords, Words.data, LastWordsSize);
}

void wl_guard_catch_interrupts() {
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

void wl_call_printer(void *Function, const void *Value, WlSink Sink) {
  std::string Text = reinterpret_cast<std::string (*)(const void *)>(Function)(Value);
  Sink.write(Sink.state, {Text.data(), Text.size()});
}
