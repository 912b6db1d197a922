// Precedes every script. Of the standard library it includes <new> alone, as cling does. The
// interpreter defines the functions that are only declared here.
#pragma once
#pragma clang system_header

#ifdef __cplusplus
#include <new>

extern "C" {
#endif
void __warplit_print(const volatile void *__value);
void *__warplit_check_pointer(const volatile void *__pointer, const char *__file, unsigned __line,
                              unsigned __column, unsigned __physical_line);
#ifdef __cplusplus
void __warplit_show_punctuation(const char *__text);
void __warplit_show_part(int __part, const volatile void *__value);
void __warplit_show_text(int __part, const void *__characters, __SIZE_TYPE__ __count);
bool __warplit_show_element(int __part, const volatile void *__value, bool __keyed);
bool __warplit_interpret(const char *__verb, const char *__text);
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
