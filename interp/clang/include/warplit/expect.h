// Compares buffers on the host or on the device. A mismatch is reported at the caller's line, and
// ends the program with status 1. It needs only C++14, so it also works under nvcc and g++.
#ifndef WARPLIT_EXPECT_H
#define WARPLIT_EXPECT_H

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

struct __half;
struct __nv_bfloat16;

namespace warplit {

// An element passes if |got - want| <= atol + rtol * |want|.
struct Tolerance {
  // The default of the type that is checked.
  Tolerance() = default;
  Tolerance(double rtol, double atol) : rtol(rtol), atol(atol), is_default(false) {}

  double rtol = 0, atol = 0;
  bool is_default = true;
};

namespace detail {

struct Check {
  const char *name;
  const char *file;
  int line;

  [[noreturn]] void fail(const std::string &why) const {
    std::fflush(stdout);
    std::fprintf(stderr, "%s:%d: error: %s: %s\n", file, line, name, why.c_str());
    std::exit(1);
  }
};

// A long double holds every value of every type here exactly.
using Wide = long double;

inline std::string text(Wide value, int digits) {
  char buffer[64];
  std::snprintf(buffer, sizeof buffer, "%.*Lg", digits, value);
  return buffer;
}

template <class Type> struct Number {
  static_assert(std::is_arithmetic<Type>::value &&
                    sizeof(Type) <= 8 + 8 * std::is_floating_point<Type>::value,
                "the elements must be integers of up to 64 bits, floats, __half or __nv_bfloat16");
  using Stored = std::conditional_t<std::is_same<Type, bool>::value, unsigned char, Type>;

  static Wide widen(Stored value) { return static_cast<Wide>(value); }
  static std::string show(Wide value) {
    return text(value,
                std::is_integral<Type>::value ? 20 : std::numeric_limits<Type>::max_digits10);
  }
  static Tolerance tolerance() {
    return std::is_integral<Type>::value ? Tolerance(0, 0)
           : sizeof(Type) == 4           ? Tolerance(1.3e-6, 1e-5)
                                         : Tolerance(1e-7, 1e-7);
  }
};

// The 16-bit types are read from their bits, so that their headers are not needed.
template <> struct Number<__half> {
  using Stored = std::uint16_t;

  static Wide widen(Stored bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? std::ldexp(fraction, -24)
                                  : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
  }
  static std::string show(Wide value) { return text(value, 5); }
  static Tolerance tolerance() { return {1e-3, 1e-5}; }
};

template <> struct Number<__nv_bfloat16> {
  using Stored = std::uint16_t;

  static Wide widen(Stored bits) {
    std::uint32_t word = std::uint32_t(bits) << 16;
    float value;
    std::memcpy(&value, &word, sizeof value);
    return value;
  }
  static std::string show(Wide value) { return text(value, 4); }
  static Tolerance tolerance() { return {1.6e-2, 1e-5}; }
};

// An item of a list in braces, which may mix integers and floats.
struct Literal {
  Literal() = default;
  template <class Type> Literal(Type number) : value(static_cast<Wide>(number)) {}

  Wide value;
};
using List = std::initializer_list<Literal>;

template <> struct Number<Literal> {
  using Stored = Literal;

  static Wide widen(Stored literal) { return literal.value; }
  static std::string show(Wide value) { return text(value, value == std::floor(value) ? 20 : 15); }
};

// Copies bytes from wherever they live, once the kernels that may write them are done.
inline void fetch(void *to, const void *from, std::size_t size, const Check &check) {
  if (!from)
    check.fail("a pointer is null");
#ifdef __CUDACC__
  auto require = [&](cudaError_t status, const char *what) {
    if (status != cudaSuccess)
      check.fail(std::string(what) + ": " + cudaGetErrorName(status));
  };
  // A launch that failed leaves the buffer as it was, which might pass.
  cudaError_t earlier = cudaGetLastError();
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) {
    require(earlier, "an earlier CUDA call failed");
    require(cudaDeviceSynchronize(), "an earlier kernel failed");
    void *variable = nullptr;
    if (cudaGetSymbolAddress(&variable, from) == cudaSuccess)
      from = variable;
    cudaGetLastError();
    return require(cudaMemcpy(to, from, size, cudaMemcpyDefault), "cannot read a buffer");
  }
  cudaGetLastError();
#endif
  std::memcpy(to, from, size);
}

// The start of a pointer, an array, a Thrust pointer, or a container with `data()`.
template <class Type> const Type *start(const Type *pointer, int) { return pointer; }
template <class Type> const Type *start(std::initializer_list<Type> list, int) {
  return list.begin();
}
template <class Owner> auto start(const Owner &owner, int) -> decltype(&*owner.get()) {
  return owner.get();
}
template <class Range> auto start(const Range &range, long) -> decltype(start(range.data(), 0)) {
  return start(range.data(), 0);
}

// How many elements there are, if that is known.
constexpr std::size_t unknown = std::size_t(-1);
template <class Type, std::size_t Count> std::size_t length(const Type (&)[Count], int) {
  return Count;
}
template <class Range> auto length(const Range &range, int) -> decltype(std::size_t(range.size())) {
  return range.size();
}
template <class Pointer> std::size_t length(const Pointer &, long) { return unknown; }

// A buffer's elements, on the host.
template <class Buffer> struct Values {
  using Traits = Number<std::decay_t<decltype(*start(std::declval<const Buffer &>(), 0))>>;

  Values(const Buffer &buffer, std::size_t count, const Check &check) {
    if (count > length(buffer, 0))
      check.fail("a buffer has " + std::to_string(length(buffer, 0)) + " elements, not " +
                 std::to_string(count));
    stored.resize(count);
    if (count > 0)
      fetch(stored.data(), start(buffer, 0), count * sizeof stored[0], check);
  }
  Wide operator[](std::size_t index) const { return Traits::widen(stored[index]); }
  std::string show(std::size_t index) const { return Traits::show((*this)[index]); }

  std::vector<typename Traits::Stored> stored;
};

// Errors are ranked by how many times the allowance they are, and then by their size.
struct Error {
  Error(Wide got, Wide want, Tolerance tolerance)
      : size(got == want  ? 0
             : got > want ? got - want
                          : want - got) {
    Wide scale = want < 0 ? -want : want, allowed = tolerance.atol + tolerance.rtol * scale;
    Wide endless = std::numeric_limits<Wide>::infinity();
    // NaN is close to nothing, and an infinity only to itself.
    is_bad = got != want && !(size < endless && size <= allowed);
    relative = size / scale;
    rank = size < endless ? (allowed > 0 ? size / allowed : size) : endless;
  }

  Wide size, relative, rank;
  bool is_bad;
};

template <class Got, class Want>
void compare(const Got &got_buffer, const Want &want_buffer, std::size_t count, Tolerance tolerance,
             const Check &check) {
  if (tolerance.is_default)
    tolerance = Values<Got>::Traits::tolerance();
  if (!(tolerance.rtol >= 0 && tolerance.atol >= 0))
    check.fail("a tolerance is negative or NaN");
  Values<Got> got(got_buffer, count, check);
  Values<Want> want(want_buffer, count, check);
  auto error_at = [&](std::size_t index) { return Error(got[index], want[index], tolerance); };
  std::size_t bad = 0, first = 0, worst = 0;
  for (std::size_t index = 0; index < count; ++index) {
    Error error = error_at(index);
    if (error.is_bad && bad++ == 0)
      first = worst = index;
    else if (error.is_bad && error.rank > error_at(worst).rank)
      worst = index;
  }
  if (bad == 0)
    return;
  auto row = [&](const char *label, std::size_t index) {
    Error error = error_at(index);
    return std::string("\n  ") + label + ": [" + std::to_string(index) + "] is " + got.show(index) +
           ", not " + want.show(index) + "; error " + text(error.size, 3) + ", relative " +
           text(error.relative, 3);
  };
  std::string limits =
      " (rtol " + text(tolerance.rtol, 6) + ", atol " + text(tolerance.atol, 6) + ")";
  check.fail(std::to_string(bad) + " of " + std::to_string(count) + " elements differ" +
             (tolerance.rtol + tolerance.atol > 0 ? limits : "") + row("first", first) +
             row("worst", worst));
}

template <class Got, class Want>
void compare_whole(const Got &got, const Want &want, Tolerance tolerance, const Check &check) {
  std::size_t has = length(got, 0), wanted = length(want, 0);
  if (has == unknown && wanted == unknown)
    check.fail("two pointers need a count");
  if (has != wanted && has != unknown && wanted != unknown)
    check.fail("there are " + std::to_string(has) + " elements, not " + std::to_string(wanted));
  compare(got, want, has == unknown ? wanted : has, tolerance, check);
}

} // namespace detail

// Expects the first `count` elements of `got` to be close to those of `want`.
template <class Got, class Want = detail::List>
void expect_close(const Got &got, const Want &want, std::size_t count, Tolerance tolerance = {},
                  const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  detail::compare(got, want, count, tolerance, {"expect_close", file, line});
}

// The same for all the elements. One side may be a pointer, and `want` may be a list in braces.
template <class Got, class Want = detail::List>
void expect_close(const Got &got, const Want &want, Tolerance tolerance = {},
                  const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  detail::compare_whole(got, want, tolerance, {"expect_close", file, line});
}

// A lone tolerance would be taken for a count, of zero.
template <class Got, class Want = detail::List, class Float,
          std::enable_if_t<std::is_floating_point<Float>::value, int> = 0>
void expect_close(const Got &, const Want &, Float) {
  static_assert(sizeof(Float) == 0, "write the tolerance as {rtol, atol}");
}

// Expects the first `count` elements to be equal in value: 0.0 equals -0.0, and NaN nothing.
template <class Got, class Want = detail::List>
void expect_equal(const Got &got, const Want &want, std::size_t count,
                  const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  detail::compare(got, want, count, {0, 0}, {"expect_equal", file, line});
}

template <class Got, class Want = detail::List>
void expect_equal(const Got &got, const Want &want, const char *file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  detail::compare_whole(got, want, {0, 0}, {"expect_equal", file, line});
}

} // namespace warplit

#endif
