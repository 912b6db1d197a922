// .rawInput, .O, .help, and what is not a metacommand.
// RUN: cat %s | sh -c '%cling -Xclang -verify' 2>&1 | FileCheck %s

.rawInput 1
int declared = 4;
declared = 5; // expected-error {{a type specifier is required}}
.rawInput 0
.O 2
.O
// CHECK: Current optimization level: 2{{$}}
long sum(long n) { long total = 0; while (n) total += n--; return total; }
sum(4000000000 * declared / 4)
// CHECK-NEXT: (long) 8000000002000000000{{$}}
.O 9 // expected-error {{'9' is not an optimisation level}}
.nonsense // expected-error {{'.nonsense' is not a metacommand}}
.L
// CHECK: [system]
.help
// CHECK: .undo [N]
.q
not reached
// CHECK: warning: the script ended before this input
