// Prints the code that a call of the runtime gives, and clears it.
#include <cstdio>

inline void show(const char *what, cudaError_t code) {
  printf("%s: %d\n", what, (int)code);
  cudaGetLastError();
}

// For a launch with <<<...>>>.
inline void launched(const char *what) { show(what, cudaGetLastError()); }
