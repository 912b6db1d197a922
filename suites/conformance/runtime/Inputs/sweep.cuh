// A program of sweeps. Each prints its name and its results, which the CHECK lines hold as a GPU
// gave them. With -v each result has a line that says what it is. Other arguments choose sweeps.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <vector>

struct Sweep {
  const char *name;
  void (*run)();
};
static std::vector<Sweep> sweeps;
static const char *current;
static bool verbose;
static int column;

static void show(const char *what, const char *result) {
  if (verbose) {
    printf("%s: %s = %s\n", current, what, result);
    fflush(stdout);
    return;
  }
  if (column > 70)
    column = printf("\n%s:", current);
  column += printf(" %s", result);
}

static void show(const char *what, long long value) {
  char text[24];
  snprintf(text, sizeof text, "%lld", value);
  show(what, text);
}

// A call's code, and after a slash the last error, if that is not the same.
static void show_call(const char *what, cudaError_t code) {
  char text[24];
  cudaError_t last = cudaGetLastError();
  snprintf(text, sizeof text, last == code ? "%d" : "%d/%d", code, last);
  show(what, text);
}

// FNV-1a of the bytes, which -v lists too.
static void show_digest(const char *what, const void *bytes, size_t size) {
  uint32_t digest = 2166136261u;
  for (size_t at = 0; at < size; at++) {
    unsigned char byte = static_cast<const unsigned char *>(bytes)[at];
    digest = (digest ^ byte) * 16777619u;
    if (verbose)
      printf(at % 4 ? "%02x" : " %02x", byte);
  }
  if (verbose)
    printf(" \n");
  char text[12];
  snprintf(text, sizeof text, "%08x", digest);
  show(what, text);
}

#define CALL(...) show_call(#__VA_ARGS__, __VA_ARGS__)
#define SHOW(...) show(#__VA_ARGS__, (long long)(__VA_ARGS__))
#define SWEEP(name)                                                                                \
  static void sweep_##name();                                                                      \
  static int add_##name = (sweeps.push_back({#name, sweep_##name}), 0);                            \
  static void sweep_##name()

const cudaMemcpyKind H2H = cudaMemcpyHostToHost, H2D = cudaMemcpyHostToDevice,
                     D2H = cudaMemcpyDeviceToHost, D2D = cudaMemcpyDeviceToDevice,
                     ANY = cudaMemcpyDefault, NO_KIND = cudaMemcpyKind(7);

template <class T = int> T *zeroed(size_t count = 1) {
  T *memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return memory;
}

template <class T> T fetch(const T *on_device) {
  T value{};
  cudaDeviceSynchronize();
  cudaMemcpy(&value, on_device, sizeof value, ANY);
  return value;
}

inline void show_memory(const char *what, const void *on_device, size_t size) {
  std::vector<char> bytes(size);
  cudaDeviceSynchronize();
  cudaMemcpy(bytes.data(), on_device, size, ANY);
  show_digest(what, bytes.data(), size);
}

// Bytes that differ from their neighbours.
inline std::vector<unsigned char> pattern(size_t size) {
  std::vector<unsigned char> bytes(size);
  for (size_t at = 0; at < size; at++)
    bytes[at] = at * 7 + at / 251 + 1;
  return bytes;
}

inline cudaStream_t new_stream(unsigned flags = 0) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = 0) {
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

int main(int count, char **arguments) {
  verbose = count > 1 && !strcmp(arguments[1], "-v");
  for (Sweep sweep : sweeps) {
    bool is_chosen = count == 1 + verbose;
    for (int index = 1 + verbose; index < count; index++)
      is_chosen |= !strcmp(arguments[index], sweep.name);
    if (!is_chosen)
      continue;
    current = sweep.name;
    column = printf("%s:%s", current, verbose ? "\n" : "");
    sweep.run();
    cudaDeviceSynchronize();
    cudaGetLastError();
    printf("\n");
  }
}
