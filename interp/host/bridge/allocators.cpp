// The process's operator new and delete. The C++ library calls them too, so a script's replacement
// reaches it through these. The interpreter's own memory never goes to a replacement.
#include "guard.h"

#include <atomic>
#include <cstdlib>
#include <memory_resource>
#include <mutex>
#include <new>
#include <unordered_map>

namespace warplit {
namespace {

using New = void *(*)(size_t);
using Delete = void (*)(void *, size_t);

// A replacement with no size parameter ignores the one that it is given.
enum Slot : uint8_t { One, FreeOne, FreeSizedOne, Many, FreeMany, FreeSizedMany, SlotCount };
std::atomic<void *> Replacements[SlotCount];
std::atomic<bool> EverReplaced;

// The blocks that a replacement made, which must go back to it even after it is undone.
class Blocks {
public:
  void add(void *Block, Delete Release) {
    std::lock_guard Alone(Lock);
    All[Block] = Release;
  }
  bool take(void *Block, Delete &Release) {
    std::lock_guard Alone(Lock);
    auto Found = All.extract(Block);
    if (Found)
      Release = Found.mapped();
    return bool(Found);
  }

private:
  std::mutex Lock;
  // That resource calls the aligned operator new, and so does not come back here.
  std::pmr::unordered_map<void *, Delete> All{std::pmr::new_delete_resource()};
};

Blocks &blocks() {
  alignas(Blocks) static char Room[sizeof(Blocks)];
  static Blocks &Known = *new (Room) Blocks;
  return Known;
}

template <class Function> Function replacement(Slot Which) {
  return reinterpret_cast<Function>(Replacements[Which].load(std::memory_order_relaxed));
}

void *allocate(size_t Size, Slot Which) {
  if (EverReplaced.load(std::memory_order_relaxed) && isInUserCode()) {
    if (New Own = replacement<New>(Which)) {
      void *Block = Own(Size);
      blocks().add(Block, replacement<Delete>(Slot(Which + 1)));
      return Block;
    }
  }
  if (Which == Many)
    return operator new(Size);
  for (;; std::get_new_handler()()) {
    if (void *Block = malloc(Size ? Size : 1))
      return Block;
    if (!std::get_new_handler())
      throw std::bad_alloc();
  }
}

// Set while a replacement passes a block on to a plainer operator.
thread_local void *Passing;

void release(void *Block, size_t Size, Slot Which) {
  bool IsMany = Which > Many;
  if (Block && EverReplaced.load(std::memory_order_relaxed)) {
    Delete Earlier = nullptr;
    Slot Maker = IsMany && replacement<New>(Many) ? Many : One;
    bool IsOwn = Block == Passing || blocks().take(Block, Earlier) ||
                 (!replacement<New>(Maker) && isInUserCode());
    for (Slot Next : {Which, IsMany ? FreeMany : FreeOne, FreeOne}) {
      if (Delete Own = replacement<Delete>(Next); Own && IsOwn) {
        Passing = Block;
        Own(Block, Size);
        Passing = nullptr;
        return;
      }
    }
    if (Earlier)
      return Earlier(Block, Size);
  }
  free(Block);
}

void replace(int32_t Which, void *Function) {
  EverReplaced = true;
  Replacements[Which] = Function;
}

} // namespace

size_t allocatorReplacer() { return reinterpret_cast<size_t>(replace); }

} // namespace warplit

using namespace warplit;

void *operator new(size_t Size) { return allocate(Size, One); }
void *operator new[](size_t Size) { return allocate(Size, Many); }
void operator delete(void *Block) noexcept { release(Block, 0, FreeOne); }
void operator delete(void *Block, size_t Size) noexcept { release(Block, Size, FreeSizedOne); }
void operator delete[](void *Block) noexcept { release(Block, 0, FreeMany); }
void operator delete[](void *Block, size_t Size) noexcept { release(Block, Size, FreeSizedMany); }
