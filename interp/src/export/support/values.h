#include <string>
#include <type_traits>

// Prints values as the interpreter does. `put(Shape(), value)` writes one.
namespace warplit {

struct Plain {};
struct Opaque {};
struct Half {};
struct BFloat16 {};
template <class Element> struct Array {};

static std::string line;
static bool all_digits;
static long elements_left;

template <class... Values> void print(const char *format, Values... values) {
  char text[128];
  line.append(text, snprintf(text, sizeof text, format, values...));
}

inline bool is_on_host(const volatile void *address) {
  int ends[2];
  if (system_call(Pipe, ends) != 0)
    abort();
  const bool is_there = system_call(Write, long(ends[1]), address, 1L) == 1;
  system_call(Close, long(ends[0]));
  system_call(Close, long(ends[1]));
  return is_there;
}

inline bool is_on_device(const volatile void *address) {
#ifdef __CUDACC__
  cudaPointerAttributes where;
  return !is_on_host(address) &&
         cudaPointerGetAttributes(&where, const_cast<const void *>(address)) == cudaSuccess &&
         where.type == cudaMemoryTypeDevice;
#endif
  return false;
}

inline void put_address(const volatile void *address) {
  address ? print("%p", address) : print("%s", "nullptr");
  if (address && !is_on_host(address) && !is_on_device(address))
    line += " <invalid memory address>";
}

// With `all_digits`, the fewest that read back as the same number.
template <class Real> void put_real(Real value, int digits, const char *suffix) {
  const long double wide = value, size = __builtin_fabsl(wide);
  char text[64];
  if (!all_digits || size - size != 0) {
    print("%#.*Lg", digits, all_digits && wide != wide ? size : wide);
  } else if (sizeof(Real) > 8) {
    print(wide == 0 ? "%#.8Lg" : "%.20Le", wide);
  } else {
    for (digits = 0; snprintf(text, sizeof text, "%.*Le", digits, wide),
        Real(sizeof(Real) == 4 ? strtof(text, nullptr) : strtod(text, nullptr)) != value;)
      ++digits;
    const int exponent = atoi(__builtin_strchr(text, 'e') + 1);
    if (size != 0 && (exponent < -4 || exponent > 15))
      print("%.*se%d", int(__builtin_strchr(text, 'e') - text), text, exponent);
    else
      print("%.*Lf", digits > exponent ? digits - exponent : 1, strtold(text, nullptr));
  }
  line += suffix;
}

template <class Whole> std::string decimal(Whole value) {
  std::string digits;
  for (Whole rest = value; digits.empty() || rest != 0; rest = Whole(rest / 10))
    digits.insert(digits.begin(), char('0' + std::abs(int(rest % 10))));
  return value < Whole(1) && value != Whole(0) ? "-" + digits : digits;
}

template <class Char> void put_text(const Char *text, size_t count) {
  line += sizeof(Char) == 1                     ? "\""
          : sizeof(Char) == 2                   ? "u\""
          : std::is_same<Char, char32_t>::value ? "U\""
                                                : "L\"";
  for (size_t at = 0; at < count; ++at) {
    unsigned long code = typename std::make_unsigned<Char>::type(text[at]);
    if (sizeof(Char) == 2 && code >> 10 == 0x36 && at + 1 < count)
      code = 0x10000 + (code % 1024 << 10) + text[++at] % 1024;
    int more = sizeof(Char) == 1 ? 0 : (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    line += char(more ? 0xff80 >> more | code >> 6 * more : code);
    while (more--)
      line += char(0x80 | (code >> 6 * more & 63));
  }
  line += '"';
}

template <class Char> size_t length(const Char *text, size_t limit) {
  size_t count = 0;
  while (count < limit && text[count])
    ++count;
  return count;
}

template <class Value> void put(Plain, Value value) { line += decimal(value); }
inline void put(Plain, bool value) { line += value ? "true" : "false"; }
inline void put(Plain, float value) { put_real(value, 6, "f"); }
inline void put(Plain, double value) { put_real(value, 8, ""); }
inline void put(Plain, long double value) { put_real(value, 8, "L"); }
inline void put(Plain, std::nullptr_t) { line += "nullptr"; }
template <class Value> void put(Plain, Value *pointer) { put_address(pointer); }
template <class Value> void put(Opaque, const Value &value) {
  print("@%p", __builtin_addressof(value));
}

struct Character {};
template <class Char> void put(Character, Char value) {
  const char *const escapes = "\t\n\r\f\v", *const escape = __builtin_strchr(escapes, char(value));
  if (sizeof(Char) > 1)
    print(sizeof(Char) == 2                     ? "u'\\u%04x'"
          : std::is_same<Char, char32_t>::value ? "U'\\U%08x'"
                                                : "L'\\x%08x'",
          unsigned(value));
  else if (value && escape)
    print("'\\%c'", "tnrfv"[escape - escapes]);
  else
    print(value >= ' ' && value <= '~' ? "'%c'" : "'0x%02x'", static_cast<unsigned char>(value));
}

struct Text {};
template <class Char, size_t Count> void put(Text, const Char (&text)[Count]) {
  put_text(text, length(text, Count));
}

struct CString {};
template <class Char> void put(CString, const Char *text) {
  text &&is_on_host(text) ? put_text(text, length(text, 10000)) : put_address(text);
}

struct Function {};
template <class Pointer> void put(Function, Pointer pointer) {
  unsigned long address;
  __builtin_memcpy(&address, &pointer, sizeof address);
  print("Function @0x%lx", address);
}

template <class Value> void put(Half, const Value &value) {
  unsigned short bits;
  __builtin_memcpy(&bits, &value, 2);
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction ? __builtin_nanf("") : __builtin_inff())
                     : exponent == 0 ? __builtin_ldexpf(float(fraction), -24)
                                     : __builtin_ldexpf(float(fraction + 1024), exponent - 25);
  put_real(bits >> 15 ? -size : size, 5, "f16");
}

template <class Value> void put(BFloat16, const Value &value) {
  float wide = 0;
  __builtin_memcpy(reinterpret_cast<char *>(&wide) + 2, &value, 2);
  put_real(wide, 4, "bf16");
}

// Calls `show` with the value, or with its copy if it is on the device.
template <class Value, class Show> void on_host(const Value &value, Show show) {
  const void *const address =
      const_cast<const void *>(static_cast<const volatile void *>(__builtin_addressof(value)));
  if (is_on_host(address))
    return show(value);
#ifdef __CUDACC__
  std::string copy(sizeof value + alignof(Value), 0);
  char *const start = &copy[-reinterpret_cast<size_t>(&copy[0]) % alignof(Value)];
  if (is_on_device(address) && cudaDeviceSynchronize() == cudaSuccess &&
      cudaMemcpy(start, address, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess)
    return show(*reinterpret_cast<const Value *>(start));
#endif
  print("@%p <%s>", address,
        is_on_device(address) ? "unreadable device memory" : "invalid memory address");
}

template <class Shape, class Value> void put_at(const Value &value) {
  on_host(value, [](const Value &here) { put(Shape(), here); });
}

// A list in braces.
struct List {
  bool is_empty = true;
  ~List() { line += is_empty ? "{}" : " }"; }
  // Starts an item, if there is room for one.
  bool next(const char *label = "") {
    line += is_empty ? "{ " : ", ";
    is_empty = false;
    line += elements_left > 0 ? label : "...";
    return elements_left-- > 0;
  }
};

template <class Element, class Values> void put(Array<Element>, const Values &values) {
  List list;
  for (size_t at = 0; at < sizeof values / sizeof values[0] && list.next(); ++at)
    put(Element(), values[at]);
}

inline void begin(const char *type, bool inspecting) {
  line = std::string("(") + type + ") ";
  all_digits = inspecting;
  elements_left = 100000;
}
inline void end() { fwrite((line + "\n").data(), 1, line.size() + 1, stdout); }

// A scalar.
template <class Shape = Plain, bool Inspecting = false, class Value>
void show(const char *type, Value value) {
  begin(type, Inspecting);
  put(Shape(), value);
  end();
}

// An object, wherever it lives.
struct Struct {};
template <class Shape = Plain, bool Inspecting = false, class Value>
void show_object(const char *type, const Value &value) {
  begin(type, Inspecting);
  const volatile void *const address = __builtin_addressof(value);
  if (std::is_base_of<Struct, Shape>::value && (is_on_host(address) || is_on_device(address)))
    print("@%p ", address);
  put_at<Shape>(value);
  end();
}

#ifdef __CUDACC__
// Where `part` of a device variable is on the device.
template <class Whole, class Part> const Part &on_device(const Whole &variable, const Part &part) {
  char *home = nullptr;
  cudaGetSymbolAddress(reinterpret_cast<void **>(&home), variable);
  const size_t offset = reinterpret_cast<size_t>(&part) - reinterpret_cast<size_t>(&variable);
  return *reinterpret_cast<const Part *>(home + offset);
}
#endif

} // namespace warplit
