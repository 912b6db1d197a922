// Takes apart the values that cannot be read from their layout alone. A library's class `name` is
// shown by `__show_name` if there is one, any other class by `__show_range` if that fits. The
// return type lists the types of the parts, which the callbacks refer to by position.
//
// Every script starts with this file, so its names are reserved ones, safe from the user's macros.
#pragma once

namespace __warplit {

template <class... _Types> struct _Parts;
template <class _Tp> _Tp &__lvalue();

template <class _Tp> _Parts<typename _Tp::value_type> *__show_basic_string(_Tp &__text) {
  __warplit_show_text(0, __text.data(), __text.size());
  return nullptr;
}
template <class _Tp> _Parts<typename _Tp::value_type> *__show_basic_string_view(_Tp &__text) {
  return __show_basic_string(__text);
}
template <class _Tp> _Parts<char> *__show_path(_Tp &__path) {
  return __show_basic_string(__path.native());
}

template <class _Tp> _Parts<const void *> *__show_pointer(const char *__label, _Tp __pointer) {
  const volatile void *__address = __pointer;
  __warplit_show_punctuation(__label);
  __warplit_show_part(0, &__address);
  return nullptr;
}
template <class _Tp>
auto __show_unique_ptr(_Tp &__owner)
    -> decltype(static_cast<const volatile void *>(__owner.get()), __show_pointer("", nullptr)) {
  return __show_pointer("std::unique_ptr -> ", __owner.get());
}
template <class _Tp> _Parts<const void *> *__show_shared_ptr(_Tp &__owner) {
  return __show_pointer("std::shared_ptr -> ", __owner.get());
}
template <class _Tp> _Parts<const void *> *__show_weak_ptr(_Tp &__observer) {
  return __show_pointer("std::weak_ptr -> ", __observer.lock().get());
}
template <class _Tp> _Parts<const void *> *__show_device_ptr(_Tp &__pointer) {
  return __show_pointer("", __pointer.get());
}

template <class _Tp> _Parts<typename _Tp::value_type> *__show_device_reference(_Tp &__element) {
  __warplit_show_part(0, (&__element).get());
  return nullptr;
}

template <class _Tp> _Parts<typename _Tp::value_type> *__show_optional(_Tp &__maybe) {
  if (__maybe)
    __warplit_show_part(0, __builtin_addressof(*__maybe));
  else
    __warplit_show_punctuation("std::nullopt");
  return nullptr;
}

template <class _Tp> _Parts<typename _Tp::value_type> *__show_complex(_Tp &__number) {
  typename _Tp::value_type __halves[] = {__number.real(), __number.imag()};
  __warplit_show_element(0, &__halves[0], false);
  __warplit_show_element(0, &__halves[1], false);
  return nullptr;
}

template <class _Tp> _Parts<unsigned> *__show_source_location(_Tp &__place) {
  unsigned __line = __place.line();
  __warplit_show_punctuation(__place.file_name());
  __warplit_show_punctuation(":");
  __warplit_show_part(0, &__line);
  __warplit_show_punctuation(":");
  __warplit_show_punctuation(__place.function_name());
  return nullptr;
}

// Makes `get<I>(tuple)` a call of a template, which argument-dependent lookup then finds.
template <int> void get();
template <class _Size, _Size... _Indices> struct _Sequence {
  template <class _Tp> static void __show_all(_Tp &__tuple) {
    bool __shown[] = {true, __warplit_show_element(
                                _Indices, __builtin_addressof(get<_Indices>(__tuple)), false)...};
  }
  template <class _Tp> static void __show_held(_Tp &__variant) {
    bool __shown[] = {
        __variant.index() == _Indices &&
        (__warplit_show_part(_Indices, __builtin_addressof(get<_Indices>(__variant))), true)...};
  }
};
template <class... _Types>
using _IndicesOf = __make_integer_seq<_Sequence, __SIZE_TYPE__, sizeof...(_Types)>;

template <template <class...> class _Template, class... _Types>
_Parts<_Types...> *__parts_of(_Template<_Types...> &);
template <class _Tp, class... _Types> void __show_all(_Tp &__tuple, _Parts<_Types...> *) {
  _IndicesOf<_Types...>::__show_all(__tuple);
}
template <class _Tp, class... _Types> void __show_held(_Tp &__variant, _Parts<_Types...> *) {
  _IndicesOf<_Types...>::__show_held(__variant);
}
template <class _Tp> auto __show_tuple(_Tp &__tuple) -> decltype(__parts_of(__tuple)) {
  __show_all(__tuple, decltype(__parts_of(__tuple))());
  return nullptr;
}
template <class _Tp> auto __show_variant(_Tp &__variant) -> decltype(__parts_of(__variant)) {
  if (__variant.valueless_by_exception())
    __warplit_show_punctuation("<valueless>");
  __show_held(__variant, decltype(__parts_of(__variant))());
  return nullptr;
}

// `value_type` sees through proxies, such as those of std::vector<bool> and of device vectors.
template <class _Tp>
auto __element(int)
    -> decltype(static_cast<const typename _Tp::value_type &>(*__lvalue<_Tp>().begin()));
template <class _Tp> auto __element(...) -> decltype(*__lvalue<_Tp>().begin());
template <class _Tp> using _Element = __remove_reference_t(decltype(__element<_Tp>(0)));

template <class _Tp> constexpr bool __keyed(typename _Tp::mapped_type *) { return true; }
template <class _Tp> constexpr bool __keyed(...) { return false; }

template <class _Tp>
auto __show_range(_Tp &__range) -> decltype(void(__range.begin() != __range.end()),
                                            void(++__lvalue<decltype(__range.begin())>()),
                                            static_cast<_Parts<_Element<_Tp>> *>(nullptr)) {
  auto __end = __range.end();
  for (auto __at = __range.begin(); __at != __end; ++__at) {
    const _Element<_Tp> &__value = *__at;
    if (!__warplit_show_element(0, __builtin_addressof(__value), __keyed<_Tp>(nullptr)))
      break;
  }
  return nullptr;
}

// What `.p whole[first:end]` prints.
template <class _Item, class _Whole> struct _Slice {
  using value_type = _Item;
  _Whole &__whole;
  long long __first, __end;
};

template <class _Tp> auto __item(_Tp &, int) -> __remove_cvref(typename _Tp::value_type) *;
template <class _Tp> auto __item(_Tp &__whole, ...) -> __remove_cvref(decltype(__whole[0])) *;

template <class _Tp>
auto __slice(_Tp &&__whole, long long __first, long long __end)
    -> _Slice<__remove_pointer(decltype(__item(__whole, 0))), __remove_reference_t(_Tp)> {
  return {__whole, __first, __end};
}

// A pointer has no bounds to check.
template <class _Tp>
auto __has(_Tp &__whole, long long __first, long long __end, int)
    -> decltype(__whole.size(), true) {
  return __first >= 0 && __end <= static_cast<long long>(__whole.size());
}
template <class _Tp, __SIZE_TYPE__ _Count>
bool __has(_Tp (&)[_Count], long long __first, long long __end, int) {
  return __first >= 0 && __end <= static_cast<long long>(_Count);
}
template <class _Tp> bool __has(_Tp &, long long, long long, ...) { return true; }

template <class _Tp> _Parts<typename _Tp::value_type> *__show_slice(_Tp &__part) {
  if (__part.__first > __part.__end || !__has(__part.__whole, __part.__first, __part.__end, 0)) {
    __warplit_show_punctuation("<invalid range>");
    return nullptr;
  }
  for (long long __at = __part.__first; __at < __part.__end; ++__at) {
    // For a pointer this only takes an address, which may be the device's or a bad one.
    const typename _Tp::value_type &__value = __part.__whole[__at];
    if (!__warplit_show_element(0, __builtin_addressof(__value), false))
      break;
  }
  return nullptr;
}

} // namespace __warplit
