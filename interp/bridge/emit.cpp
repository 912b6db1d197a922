// Writes modules out, with less work for each than LLVM's C interface does.
#include "bytes.h"

using namespace llvm;

struct WlObjectWriter {
  SmallString<0> Object;
  raw_svector_ostream Stream{Object};
  legacy::PassManager Passes;
};

WlObjectWriter *wl_object_writer_create(LLVMTargetMachineRef Machine) {
  auto Writer = std::make_unique<WlObjectWriter>();
  bool Failed = reinterpret_cast<TargetMachine *>(Machine)->addPassesToEmitFile(
      Writer->Passes, Writer->Stream, nullptr, CodeGenFileType::ObjectFile);
  return Failed ? nullptr : Writer.release();
}

void wl_object_writer_run(WlObjectWriter *Writer, LLVMModuleRef M, WlSink Out) {
  Writer->Passes.run(*unwrap(M));
  warplit::send(Out, Writer->Object);
  Writer->Object.clear();
}

void wl_object_writer_dispose(WlObjectWriter *Writer) { delete Writer; }

void wl_write_bitcode(LLVMModuleRef M, WlSink Out) {
  SmallString<0> Bitcode;
  {
    BitcodeWriter Writer(Bitcode);
    Writer.writeModule(*unwrap(M));
    Writer.writeStrtab();
  }
  warplit::send(Out, Bitcode);
}
