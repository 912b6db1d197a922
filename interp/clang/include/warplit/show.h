// Takes apart the values that cannot be read from their layout alone. A standard class `name` is
// shown by `show_name` if there is one, any other class by `show_range` if that fits. The return
// type lists the types of the parts, which the callbacks refer to by position.
#pragma once

namespace __warplit {

template <class... Types> struct Parts;
template <class T> T &lvalue();

template <class T> Parts<typename T::value_type> *show_basic_string(T &text) {
  __warplit_show_text(0, text.data(), text.size());
  return nullptr;
}
template <class T> Parts<typename T::value_type> *show_basic_string_view(T &text) {
  return show_basic_string(text);
}
template <class T> Parts<char> *show_path(T &path) { return show_basic_string(path.native()); }

template <class T> Parts<const void *> *show_pointer(const char *label, T pointer) {
  const volatile void *address = pointer;
  __warplit_show_punctuation(label);
  __warplit_show_part(0, &address);
  return nullptr;
}
template <class T>
auto show_unique_ptr(T &owner)
    -> decltype(static_cast<const volatile void *>(owner.get()), show_pointer("", nullptr)) {
  return show_pointer("std::unique_ptr -> ", owner.get());
}
template <class T> Parts<const void *> *show_shared_ptr(T &owner) {
  return show_pointer("std::shared_ptr -> ", owner.get());
}
template <class T> Parts<const void *> *show_weak_ptr(T &observer) {
  return show_pointer("std::weak_ptr -> ", observer.lock().get());
}

template <class T> Parts<typename T::value_type> *show_optional(T &maybe) {
  if (maybe)
    __warplit_show_part(0, __builtin_addressof(*maybe));
  else
    __warplit_show_punctuation("std::nullopt");
  return nullptr;
}

template <class T> Parts<typename T::value_type> *show_complex(T &number) {
  typename T::value_type halves[] = {number.real(), number.imag()};
  __warplit_show_element(0, &halves[0], false);
  __warplit_show_element(0, &halves[1], false);
  return nullptr;
}

template <class T> Parts<unsigned> *show_source_location(T &place) {
  unsigned line = place.line();
  __warplit_show_punctuation(place.file_name());
  __warplit_show_punctuation(":");
  __warplit_show_part(0, &line);
  __warplit_show_punctuation(":");
  __warplit_show_punctuation(place.function_name());
  return nullptr;
}

// Makes `get<I>(tuple)` a call of a template, which argument-dependent lookup then finds.
template <int> void get();
template <class Size, Size... Indices> struct Sequence {
  template <class T> static void show(T &tuple) {
    bool shown[] = {
        true, __warplit_show_element(Indices, __builtin_addressof(get<Indices>(tuple)), false)...};
  }
};
template <template <class...> class Tuple, class... Types>
Parts<Types...> *show_members(Tuple<Types...> &tuple) {
  __make_integer_seq<Sequence, __SIZE_TYPE__, sizeof...(Types)>::show(tuple);
  return nullptr;
}
template <class T> auto show_tuple(T &tuple) -> decltype(show_members(tuple)) {
  return show_members(tuple);
}

// `value_type` sees through proxies, such as those of std::vector<bool> and of device vectors.
template <class T>
auto element(int) -> decltype(static_cast<const typename T::value_type &>(*lvalue<T>().begin()));
template <class T> auto element(...) -> decltype(*lvalue<T>().begin());
template <class T> using Element = __remove_reference_t(decltype(element<T>(0)));

template <class T> constexpr bool keyed(typename T::mapped_type *) { return true; }
template <class T> constexpr bool keyed(...) { return false; }

template <class T>
auto show_range(T &range)
    -> decltype(void(range.begin() != range.end()), void(++lvalue<decltype(range.begin())>()),
                static_cast<Parts<Element<T>> *>(nullptr)) {
  auto end = range.end();
  for (auto at = range.begin(); at != end; ++at) {
    const Element<T> &value = *at;
    if (!__warplit_show_element(0, __builtin_addressof(value), keyed<T>(nullptr)))
      break;
  }
  return nullptr;
}

} // namespace __warplit
