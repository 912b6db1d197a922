// The JIT's memory. LLVM's own manager maps pages for each object file, wherever there is room.
// That runs into the kernel's limit on mappings, and may land too far from the C library's
// variables for an object that was compiled without -fPIC.
#include "bridge.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/Process.h>
#include <mutex>
#include <sys/mman.h>

using namespace llvm;
using namespace llvm::jitlink;

namespace warplit {
namespace {

constexpr size_t RegionSize = size_t(384) << 20;

std::mutex Lock;

// Holds the segments of one protection, back to back.
struct Region {
  int Protection;
  char *Next = nullptr;
  char *End = nullptr;
};

// Code and constants are linked in a copy, since they share pages with what is in use.
struct Segment {
  int Protection;
  char *Home;
  size_t Size;
  std::vector<char> Content;
};

Error protect(const Segment &Part, int Protection) {
  size_t Lead = reinterpret_cast<uintptr_t>(Part.Home) % sys::Process::getPageSizeEstimate();
  if (mprotect(Part.Home - Lead, Part.Size + Lead, Protection) != 0)
    return errorCodeToError(errnoAsErrorCode());
  return Error::success();
}

class Allocation final : public JITLinkMemoryManager::InFlightAlloc {
public:
  Allocation(LinkGraph &Graph, std::vector<Segment> Parts)
      : Graph(Graph), Parts(std::move(Parts)) {}

  void abandon(OnAbandonedFunction Done) override { Done(Error::success()); }

  void finalize(OnFinalizedFunction Done) override {
    for (const Segment &Part : Parts) {
      std::lock_guard Alone(Lock);
      if (Error Failure = protect(Part, Part.Protection | PROT_WRITE))
        return Done(std::move(Failure));
      llvm::copy(Part.Content, Part.Home);
      if (Error Failure = protect(Part, Part.Protection))
        return Done(std::move(Failure));
    }
    auto Undo = orc::shared::runFinalizeActions(Graph.allocActions());
    if (!Undo)
      return Done(Undo.takeError());
    Done(JITLinkMemoryManager::FinalizedAlloc(orc::ExecutorAddr::fromPtr(this)));
  }

private:
  LinkGraph &Graph;
  std::vector<Segment> Parts;
};

// One for all the JITs of a process.
class Regions {
public:
  Regions() {
    void *Start = mmap(nullptr, RegionSize * std::size(All), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (Start == MAP_FAILED)
      return;
    char *Next = static_cast<char *>(Start);
    for (Region &Each : All) {
      Each.Next = Next;
      Each.End = Next += RegionSize;
    }
  }

  std::optional<Segment> take(orc::MemProt Protection, size_t Size, Align Alignment) {
    auto Has = [&](orc::MemProt Bit) { return (Protection & Bit) == Bit; };
    Region &Home = All[Has(orc::MemProt::Exec) ? 0 : Has(orc::MemProt::Write) ? 2 : 1];
    std::lock_guard Alone(Lock);
    size_t Padding = offsetToAlignedAddr(Home.Next, Alignment);
    if (Padding + Size >= size_t(Home.End - Home.Next))
      return std::nullopt;
    Home.Next += Padding + Size;
    return Segment{Home.Protection, Home.Next - Size, Size, {}};
  }

private:
  Region All[3] = {{PROT_READ | PROT_EXEC}, {PROT_READ}, {PROT_READ | PROT_WRITE}};
};

class Arena final : public InProcessMemoryManager {
public:
  explicit Arena(Regions &Room)
      : InProcessMemoryManager(sys::Process::getPageSizeEstimate()), Room(Room) {}

  void allocate(const JITLinkDylib *Library, LinkGraph &Graph, OnAllocatedFunction Done) override {
    BasicLayout Layout(Graph);
    std::vector<Segment> Parts;
    for (auto &[Group, Wanted] : Layout.segments()) {
      size_t Size = Wanted.ContentSize + Wanted.ZeroFillSize;
      std::optional<Segment> Part = Room.take(Group.getMemProt(), Size, Wanted.Alignment);
      // An object with a huge array gets pages of its own.
      if (!Part)
        return InProcessMemoryManager::allocate(Library, Graph, std::move(Done));
      Part->Content.resize(Wanted.ContentSize);
      Wanted.Addr = orc::ExecutorAddr::fromPtr(Part->Home);
      Wanted.WorkingMem = Part->Content.data();
      Parts.push_back(std::move(*Part));
    }
    if (Error Failure = Layout.apply())
      return Done(std::move(Failure));
    Done(std::make_unique<Allocation>(Graph, std::move(Parts)));
  }

  // Old pointers to code stay good.
  void deallocate(std::vector<FinalizedAlloc> All, OnDeallocatedFunction Done) override {
    for (FinalizedAlloc &Each : All)
      Each.release();
    Done(Error::success());
  }

private:
  Regions &Room;
};

} // namespace

void useArena(orc::LLJITBuilder *Builder) {
  Builder->setObjectLinkingLayerCreator([](orc::ExecutionSession &Session) {
    static Regions Room;
    return std::make_unique<orc::ObjectLinkingLayer>(Session, std::make_unique<Arena>(Room));
  });
}

} // namespace warplit
