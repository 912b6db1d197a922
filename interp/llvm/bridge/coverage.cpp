// Adds a counter to each block and each arm of a branch. It is the same for host and device code.
#include "bridge.h"

#include <warplit-llvm/src/ffi.rs.h>

using namespace llvm;

namespace warplit {
namespace {

// Whether it is the test that `<<<>>>` makes before it calls the kernel.
bool isLaunch(const Instruction &Branch) {
  auto *Test = dyn_cast<ICmpInst>(Branch.getOperand(0));
  auto *Call = Test ? dyn_cast<CallBase>(Test->getOperand(0)) : nullptr;
  return Call && Call->getCalledOperand()->getName() == "__cudaPushCallConfiguration";
}

class Instrumenter {
public:
  Instrumenter(GlobalVariable &Counters, rust::Slice<const rust::Str> Excluded)
      : Counters(Counters), Excluded(Excluded) {}

  void run(Function &F) {
    DISubprogram *Source = F.getSubprogram();
    // A kernel's host stub has the kernel's first line.
    if (F.isDeclaration() || !Source || Source->isArtificial() || isExcluded(*Source) ||
        F.getName().contains("__device_stub__") || F.hasFnAttribute(Attribute::Naked))
      return;
    note(ProbeKind::Function, *Source, Source->getLine(), Count, F.getName());
    note(ProbeKind::Line, *Source, Source->getLine(), Count);
    for (BasicBlock &Block : F) {
      for (Instruction &I : Block)
        if (DILocation *At = I.getDebugLoc(); At && !I.isLifetimeStartOrEnd())
          note(ProbeKind::Line, *At->getScope(), At->getLine(), Count);
      IRBuilder<> Code(&Block, Block.getFirstNonPHIOrDbgOrAlloca());
      increment(Code, Code.getInt32(Count++));
      countArms(*Block.getTerminator());
    }
    F.removeFnAttr(Attribute::Memory);
  }

  rust::Vec<Probe> Probes;
  uint32_t Count = 0;

private:
  bool isExcluded(const DIScope &Scope) const {
    return any_of(Excluded, [&](rust::Str Folder) {
      StringRef Rest = Scope.getFilename();
      return Rest.consume_front(view(Folder)) && Rest.starts_with("/");
    });
  }

  void note(ProbeKind Kind, const DIScope &Scope, unsigned Line, uint32_t Counter,
            StringRef Symbol = "") {
    if (Kind == ProbeKind::Function || (Line != 0 && !isExcluded(Scope)))
      Probes.push_back({Kind, rust::String::lossy(Scope.getFilename().str()), Line, Counter,
                        rust::String::lossy(Symbol.str())});
  }

  void increment(IRBuilder<> &Code, Value *Index) {
    Code.CreateAtomicRMW(AtomicRMWInst::Add, Code.CreateGEP(Code.getInt64Ty(), &Counters, Index),
                         Code.getInt64(1), Align(8), AtomicOrdering::Monotonic);
  }

  void countArms(Instruction &End) {
    DILocation *At = End.getDebugLoc();
    if (!At || End.getNumSuccessors() < 2 || !isa<BranchInst, SwitchInst>(End) || isLaunch(End))
      return;
    IRBuilder<> Code(&End);
    SmallVector<Value *> Conditions;
    if (auto *Switch = dyn_cast<SwitchInst>(&End))
      for (auto Case : Switch->cases())
        Conditions.push_back(Code.CreateICmpEQ(Switch->getCondition(), Case.getCaseValue()));
    else
      Conditions.push_back(cast<BranchInst>(End).getCondition());
    Value *Taken = Code.getInt32(Count + Conditions.size());
    for (Value *Condition : Conditions) {
      Taken = Code.CreateSelect(Condition, Code.getInt32(Count), Taken);
      note(ProbeKind::Arm, *At->getScope(), At->getLine(), Count++);
    }
    note(ProbeKind::Arm, *At->getScope(), At->getLine(), Count++);
    increment(Code, Taken);
  }

  GlobalVariable &Counters;
  rust::Slice<const rust::Str> Excluded;
};

} // namespace

rust::Vec<Probe> addCounters(Module *M, rust::Str Name, rust::Slice<const rust::Str> Excluded) {
  Type *Word = Type::getInt64Ty(M->getContext());
  auto *Counters = new GlobalVariable(*M, Word, false, GlobalValue::ExternalLinkage, nullptr,
                                      view(Name), nullptr, GlobalValue::NotThreadLocal,
                                      M->getTargetTriple().isNVPTX() ? 1 : 0);
  Instrumenter Pass(*Counters, Excluded);
  for (Function &F : *M)
    Pass.run(F);
  Counters->replaceInitializer(Constant::getNullValue(ArrayType::get(Word, Pass.Count)));
  Counters->setAlignment(Align(8));
  return std::move(Pass.Probes);
}

} // namespace warplit
