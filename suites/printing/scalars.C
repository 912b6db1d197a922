// Scalars, enums and pointers in cling's format.
// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s

-7
// CHECK: (int) -7{{$}}
18446744073709551615ul
// CHECK-NEXT: (unsigned long) 18446744073709551615{{$}}
0.1f
// CHECK-NEXT: (float) 0.100000f{{$}}
1e100
// CHECK-NEXT: (double) 1.0000000e+100{{$}}
2.5L
// CHECK-NEXT: (long double) 2.5000000L{{$}}
'\n'
// CHECK-NEXT: (char) '\n'{{$}}
u'é'
// CHECK-NEXT: (char16_t) u'\u00e9'{{$}}
nullptr
// CHECK-NEXT: (std::nullptr_t) nullptr{{$}}
(void)0
"text"
// CHECK-NEXT: (const char[5]) "text"{{$}}
const char *words = "some words"
// CHECK-NEXT: (const char *) "some words"{{$}}
U"wide é"
// CHECK-NEXT: (const char32_t[7]) U"wide é"{{$}}
(int *)nullptr
// CHECK-NEXT: (int *) nullptr{{$}}
(char *)8
// CHECK-NEXT: (char *) 0x8 <invalid memory address>{{$}}

enum Color { red, green, verdant = 1 };
enum class Level : short { low = -1 };
green
// CHECK-NEXT: (Color) (Color::green) ? (Color::verdant) : (unsigned int) 1{{$}}
Level::low
// CHECK-NEXT: (Level) (Level::low) : (short) -1{{$}}
Level(5)
// CHECK-NEXT: (Level) : (short) 5{{$}}
struct Bits { int small : 3; } bits{-2};
bits.small
// CHECK-NEXT: (int) -2{{$}}

// expected-no-diagnostics
