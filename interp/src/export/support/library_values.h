#include <tuple>

// The same for the types of the standard library and of Thrust.
namespace warplit {

struct String {};
template <class Value> void put(String, const Value &text) { put_text(text.data(), text.size()); }

struct Path {};
template <class Value> void put(Path, const Value &path) { put(String(), path.native()); }

struct UniquePointer {};
template <class Value> void put(UniquePointer, const Value &owner) {
  line += "std::unique_ptr -> ";
  put_address(owner.get());
}

struct SharedPointer {};
template <class Value> void put(SharedPointer, const Value &owner) {
  line += "std::shared_ptr -> ";
  put_address(owner.get());
}

struct WeakPointer {};
template <class Value> void put(WeakPointer, const Value &observer) {
  line += "std::weak_ptr -> ";
  put_address(observer.lock().get());
}

struct DevicePointer {};
template <class Value> void put(DevicePointer, const Value &pointer) { put_address(pointer.get()); }

template <class Element> struct DeviceReference {};
template <class Element, class Value> void put(DeviceReference<Element>, const Value &element) {
  put_at<Element>(*(&element).get());
}

template <class Element> struct Optional {};
template <class Element, class Value> void put(Optional<Element>, const Value &maybe) {
  maybe ? put(Element(), *maybe) : void(line += "std::nullopt");
}

template <class Element> struct Complex {};
template <class Element, class Value> void put(Complex<Element>, const Value &number) {
  const typename Value::value_type halves[] = {number.real(), number.imag()};
  put(Array<Element>(), halves);
}

struct SourceLocation {};
template <class Value> void put(SourceLocation, const Value &place) {
  line += place.file_name() + (":" + decimal(place.line()) + ":") + place.function_name();
}

template <class... Parts> struct Tuple {};
template <size_t At, class Value> void put_from(Tuple<>, const Value &, List &) {}
template <size_t At, class Part, class... Rest, class Value>
void put_from(Tuple<Part, Rest...>, const Value &whole, List &list) {
  if (list.next())
    put(Part(), std::get<At>(whole));
  put_from<At + 1>(Tuple<Rest...>(), whole, list);
}
template <class... Parts, class Value> void put(Tuple<Parts...> parts, const Value &tuple) {
  List list;
  put_from<0>(parts, tuple, list);
}

// Makes `get<At>(variant)` a call of a template, which argument-dependent lookup then finds.
template <int> void get();
template <class... Parts> struct Variant {};
template <size_t At = 0, class Value> void put(Variant<>, const Value &) { line += "<valueless>"; }
template <size_t At = 0, class Part, class... Rest, class Value>
void put(Variant<Part, Rest...>, const Value &variant) {
  variant.index() == At ? put(Part(), get<At>(variant)) : put<At + 1>(Variant<Rest...>(), variant);
}

template <class First, class Second> struct Pair {};
template <class First, class Second, class Value> void put(Pair<First, Second>, const Value &pair) {
  put(Tuple<First, Second>(), pair);
}

// `value_type` sees through proxies, such as those of std::vector<bool> and of device vectors.
template <class Range>
auto element_of(Range &range, int)
    -> decltype(static_cast<const typename Range::value_type &>(*range.begin()));
template <class Range> auto element_of(Range &range, ...) -> decltype(*range.begin());

template <class Shape, class Value> void put_element(Shape shape, const Value &value, ...) {
  put(shape, value);
}
template <class Key, class Mapped, class Value, class Map, class = typename Map::mapped_type>
void put_element(Pair<Key, Mapped>, const Value &entry, Map *) {
  put(Key(), entry.first);
  line += " => ";
  put(Mapped(), entry.second);
}

template <class Element> struct Range {};
template <class Element, class Value> void put(Range<Element>, const Value &whole) {
  Value &range = const_cast<Value &>(whole);
  List list;
  auto end = range.end();
  for (auto at = range.begin(); at != end && list.next(); ++at) {
    const typename std::remove_reference<decltype(element_of(range, 0))>::type &value = *at;
    put_element(Element(), value, __builtin_addressof(range));
  }
}

// `.p whole[first:end]`.
template <class Whole> struct Part {
  Whole &whole;
  long long first, end;
};
template <class Whole>
Part<typename std::remove_reference<Whole>::type> slice(Whole &&whole, long long first,
                                                        long long end) {
  return {whole, first, end};
}

#ifdef __CUDACC__
template <class Variable, class Whole>
Part<const Whole> on_device(const Variable &variable, const Part<Whole> &part) {
  return {on_device(variable, part.whole), part.first, part.end};
}
#endif

// A pointer has no bounds to check.
template <class Whole> auto has(Whole &whole, long long at, int) -> decltype(whole.size(), true) {
  return at >= 0 && at <= static_cast<long long>(whole.size());
}
template <class Item, size_t Count> bool has(Item (&)[Count], long long at, int) {
  return at >= 0 && at <= static_cast<long long>(Count);
}
template <class Whole> bool has(Whole &, long long, ...) { return true; }

template <class Whole> const typename Whole::value_type &item_of(Whole &, int);
template <class Whole> auto item_of(Whole &whole, ...) -> decltype(whole[0]);

template <class Element> struct Slice {};
template <class Element, class Value> void put(Slice<Element>, const Value &part) {
  if (part.first > part.end || !has(part.whole, part.first, 0) || !has(part.whole, part.end, 0))
    return void(line += "<invalid range>");
  List list;
  for (long long at = part.first; at < part.end && list.next(); ++at)
    put_at<Element>(static_cast<decltype(item_of(part.whole, 0))>(part.whole[at]));
}

} // namespace warplit
