// What nvcc rejects stays an error under its rules.
// RUN: cat %s | %cling -x cuda -Xclang -verify
// REQUIRES: cuda-toolkit
struct Counter { int n = 0; };
__global__ void initialised() { __shared__ int n = 1; } // expected-error {{initialization is not supported for __shared__}}
__global__ void constructed() { __shared__ Counter c{1}; } // expected-error {{initialization is not supported for __shared__}}
void onHost() { __shared__ int n; } // expected-error {{__shared__ local variables not allowed in __host__ functions}}
struct Unknown; // expected-note {{forward declaration}}
__global__ void incomplete() { __shared__ Unknown u; } // expected-error {{incomplete type 'Unknown'}}
