// Debug information: adds what generated code lacks, and reads it back for an address.
#include "bridge.h"

#include <warplit-llvm/src/ffi.rs.h>

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/IR/DebugInfo.h>

using namespace llvm;

namespace warplit {
namespace {

Bytes bytes(StringRef Text) { return {Text.bytes_begin(), Text.size()}; }

class FunctionRecorder final : public orc::ObjectLinkingLayer::Plugin {
  void modifyPassConfig(orc::MaterializationResponsibility &, jitlink::LinkGraph &,
                        jitlink::PassConfiguration &Passes) override {
    Passes.PostAllocationPasses.emplace_back([](jitlink::LinkGraph &Graph) {
      for (const jitlink::Symbol *Each : Graph.defined_symbols())
        if (Each->isCallable() && Each->hasName())
          note_function(bytes(Graph.getName()), bytes(*Each->getName()),
                        Each->getAddress().getValue(), Each->getSize());
      return Error::success();
    });
  }
  Error notifyFailed(orc::MaterializationResponsibility &) override { return Error::success(); }
  Error notifyRemovingResources(orc::JITDylib &, orc::ResourceKey) override {
    return Error::success();
  }
  void notifyTransferringResources(orc::JITDylib &, orc::ResourceKey, orc::ResourceKey) override {}
};

// The description of a function that `Caller` calls, if there is one.
DISubprogram *describedCallee(Function &Caller) {
  for (Instruction &I : instructions(Caller))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      if (DISubprogram *Found = Call->getCalledFunction()->getSubprogram();
          Found && Found->getUnit())
        return Found;
  return nullptr;
}

} // namespace

void recordFunctions(orc::LLJIT *Jit) {
  cast<orc::ObjectLinkingLayer>(Jit->getObjLinkingLayer())
      .addPlugin(std::make_shared<FunctionRecorder>());
}

rust::Vec<SourceLine> sourceLines(Bytes Object, Bytes Function, size_t Offset) {
  rust::Vec<SourceLine> Lines;
  auto File = expectedToOptional(object::ObjectFile::createObjectFile({view(Object), "object"}));
  if (!File)
    return Lines;
  auto Dwarf = DWARFContext::create(**File, DWARFContext::ProcessDebugRelocations::Process, nullptr,
                                    "", consumeError, consumeError);
  for (const object::SymbolRef &Symbol : (*File)->symbols()) {
    if (expectedToOptional(Symbol.getName()) != view(Function))
      continue;
    auto Start = expectedToOptional(Symbol.getValue());
    auto Section = expectedToOptional(Symbol.getSection());
    if (!Start || !Section)
      continue;
    DIInliningInfo Chain = Dwarf->getInliningInfoForAddress(
        {*Start + Offset, (*Section)->getIndex()},
        {DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, DINameKind::ShortName});
    for (unsigned I = 0; I < Chain.getNumberOfFrames(); ++I) {
      const DILineInfo &At = Chain.getFrame(I);
      Lines.push_back(
          {rust::String::lossy(At.FunctionName == DILineInfo::BadString ? "" : At.FunctionName),
           rust::String::lossy(At.FileName), At.Line, At.Column});
    }
  }
  return Lines;
}

void completeLines(Module *M) {
  for (Function &F : *M)
    if (!F.getSubprogram())
      stripDebugInfo(F);
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : *M)
      if (DISubprogram *Callee = F.getSubprogram() ? nullptr : describedCallee(F)) {
        DIBuilder Builder(*M, /*AllowUnresolved=*/false, Callee->getUnit());
        F.setSubprogram(
            Builder.createFunction(Callee->getFile(), "launch", "", Callee->getFile(), 0,
                                   Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
                                   0, DINode::FlagArtificial, DISubprogram::SPFlagDefinition));
        Changed = true;
      }
  for (Function &F : *M) {
    // Two calls that were merged would have no line.
    if (F.isDeclaration() && F.doesNotReturn())
      F.addFnAttr(Attribute::NoMerge);
    if (F.isDeclaration() || !F.getSubprogram())
      continue;
    F.setUWTableKind(UWTableKind::Async);
    for (Instruction &I : instructions(F))
      if (const DebugLoc &At = I.getDebugLoc();
          At ? At->getInlinedAtScope()->getSubprogram() != F.getSubprogram() : isa<CallBase>(I))
        I.setDebugLoc(DILocation::get(M->getContext(), 0, 0, F.getSubprogram()));
  }
}

void showCoordinates(Module *M, Value *Registers, rust::Slice<const rust::Str> Names) {
  for (Function &F : *M) {
    DISubprogram *Own = F.getSubprogram();
    if (F.isDeclaration() || !Own || Own->getUnit()->getEmissionKind() != DICompileUnit::FullDebug)
      continue;
    // A debugger does not look outside an inlined function, so each gets its own variables.
    SetVector<std::pair<DISubprogram *, DILocation *>> Instances;
    for (Instruction &I : instructions(F))
      for (DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
        Instances.insert({At->getScope()->getSubprogram(), At->getInlinedAt()});
    DIBuilder Debug(*M, /*AllowUnresolved=*/false, Own->getUnit());
    DIType *Word = Debug.createBasicType("unsigned int", 32, dwarf::DW_ATE_unsigned);
    SmallVector<Metadata *> Members;
    for (StringRef Axis : {"x", "y", "z"})
      Members.push_back(Debug.createMemberType(nullptr, Axis, nullptr, 0, 32, 0,
                                               32 * Members.size(), DINode::FlagZero, Word));
    DIType *Triple = Debug.createStructType(nullptr, "uint3", nullptr, 0, 96, 0, DINode::FlagZero,
                                            nullptr, Debug.getOrCreateArray(Members));
    IRBuilder<> Code(&F.getEntryBlock(), F.getEntryBlock().begin());
    Code.SetCurrentDebugLocation(DILocation::get(M->getContext(), 0, 0, Own));
    Value *Slot = Code.CreateAlloca(Code.getPtrTy());
    Code.CreateStore(Code.CreateCall(cast<Function>(Registers)), Slot, /*isVolatile=*/true);
    for (auto [Scope, InlinedAt] : Instances)
      for (uint64_t I = 0; I < Names.size(); ++I)
        Debug.insertDeclare(
            Slot, Debug.createAutoVariable(Scope, view(Names[I]), nullptr, 0, Triple),
            Debug.createExpression({dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, 12 * I}),
            DILocation::get(M->getContext(), 0, 0, Scope, InlinedAt), Code.GetInsertPoint());
  }
}

} // namespace warplit
