// Conversions at the edge of the C interface.
#pragma once

#include "bridge.h"
#include "clang.h"

namespace warplit {

namespace json = llvm::json;

inline llvm::StringRef view(WlBytes Bytes) { return {Bytes.data, Bytes.size}; }

inline void send(WlSink Sink, llvm::StringRef Bytes) {
  Sink.write(Sink.state, {Bytes.data(), Bytes.size()});
}

inline std::string serialize(const json::Value &Value) { return llvm::formatv("{0}", Value); }

// JSON holds UTF-8 alone, and source files hold anything.
inline std::string utf8(llvm::StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}

inline json::Object parseObject(WlBytes Bytes) {
  return std::move(*llvm::cantFail(json::parse(view(Bytes))).getAsObject());
}

} // namespace warplit
