// The part of cling's interface that scripts use to talk to their interpreter, through `gCling`.
#pragma once

#include <string>

namespace cling {

class Interpreter {
public:
  enum CompilationResult { kSuccess, kFailure, kMoreInputExpected };

  // As if typed at the prompt, value printing included.
  CompilationResult process(const std::string &input) { return interpret("process", input); }
  // As `process`, with nothing printed.
  CompilationResult execute(const std::string &input) { return interpret("execute", input); }
  // Declarations alone, as in a source file.
  CompilationResult declare(const std::string &input) { return interpret("declare", input); }
  CompilationResult parse(const std::string &input) { return declare(input); }
  // As `.L`.
  CompilationResult loadFile(const std::string &name) { return interpret("load", name); }

  void AddIncludePath(const std::string &path) { interpret("include", path); }
  void AddIncludePaths(const std::string &paths, const char *separator = ":") {
    const std::string between = separator ? separator : "";
    std::string::size_type start = 0;
    for (auto end = start; !between.empty() && (end = paths.find(between, start)) != paths.npos;
         start = end + between.size())
      AddIncludePath(paths.substr(start, end - start));
    AddIncludePath(paths.substr(start));
  }

  void allowRedefinition(bool allow = true) { gClingOpts->AllowRedefinition = allow; }

private:
  static CompilationResult interpret(const char *verb, const std::string &text) {
    return __warplit_interpret(verb, text.c_str()) ? kSuccess : kFailure;
  }
};

} // namespace cling
