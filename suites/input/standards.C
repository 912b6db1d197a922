// Each standard, and C.
// RUN: cat %s | %cling -std=c++14 | FileCheck %s -DVERSION=201402
// RUN: cat %s | %cling | FileCheck %s -DVERSION=201703
// RUN: cat %s | %cling -std=c++20 | FileCheck %s -DVERSION=202002 --check-prefixes=CHECK,NEW
// RUN: %if !compiler-nvcc %{ cat %s | %cling -std=c++23 | FileCheck %s -DVERSION=202302 --check-prefixes=CHECK,NEW %}
// RUN: cat %s | %cling -x c -std=c17 | FileCheck %s -DVERSION=201710

#ifdef __cplusplus
#include <ranges>
#include <vector>
#define VERSION __cplusplus
#else
#define VERSION __STDC_VERSION__
#endif
VERSION
// CHECK: (long) [[VERSION]]

int tentative;
struct Point { int x, y; } point = {1, 2};
tentative += 5; point.y = tentative;
point
// CHECK-NEXT: { x = 1, y = 5 }

#if __cplusplus >= 202002
template <class T> concept Small = sizeof(T) < 8;
Small auto small = 3;
std::views::iota(0, small) | std::views::transform([](int n) { return n * n; })
#endif
// NEW-NEXT: { 0, 1, 4 }
