// Writes modules out, with less work for each than LLVM's C interface does.
#include "bridge.h"

using namespace llvm;

namespace warplit {

std::unique_ptr<ObjectPasses> createObjectPasses(TargetMachine *Machine) {
  auto Writer = std::make_unique<ObjectPasses>();
  bool Failed = Machine->addPassesToEmitFile(Writer->Passes, Writer->Stream, nullptr,
                                             CodeGenFileType::ObjectFile);
  return Failed ? nullptr : std::move(Writer);
}

Bytes ObjectPasses::run(Module *M) {
  Object.clear();
  Passes.run(*M);
  return {reinterpret_cast<const uint8_t *>(Object.data()), Object.size()};
}

std::unique_ptr<std::string> writeBitcode(Module *M) {
  SmallString<0> Bitcode;
  {
    BitcodeWriter Writer(Bitcode);
    Writer.writeModule(*M);
    Writer.writeStrtab();
  }
  return std::make_unique<std::string>(Bitcode);
}

} // namespace warplit
