// Precedes every script. Of the standard library it includes <new> alone, as cling does. The
// interpreter defines the functions that are only declared here.
#pragma once
#pragma clang system_header

#ifdef __cplusplus
#include <new>

extern "C" {
#endif
void __warplit_print(const volatile void *value);
void *__warplit_check_pointer(const volatile void *pointer, const char *file, unsigned line,
                              unsigned column, unsigned physical_line);
#ifdef __cplusplus
void __warplit_show_punctuation(const char *text);
void __warplit_show_part(int part, const volatile void *value);
void __warplit_show_text(int part, const void *characters, __SIZE_TYPE__ count);
bool __warplit_show_element(int part, const volatile void *value, bool keyed);
bool __warplit_interpret(const char *verb, const char *text);
}

namespace cling {
class Interpreter;
namespace runtime {
struct RuntimeOptions {
  int AllowRedefinition;
};
extern "C" RuntimeOptions *gClingOpts;
extern "C" Interpreter *gCling;
} // namespace runtime
} // namespace cling
using namespace cling::runtime;

#if __cplusplus >= 201103L
#include <warplit/show.h>
#else
namespace __warplit {}
#endif
#endif
