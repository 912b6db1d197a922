#include <cstdio>
#include <cstdlib>

namespace warplit {

// Each header that this code included would take names from the script.
long system_call(long number, ...) asm("syscall");
enum { Read = 0, Write = 1, Close = 3, Pipe = 22 };

// Output keeps its order, whichever stream it goes to.
static const int unbuffered = setvbuf(stdout, nullptr, _IONBF, 0);

// A script fails if output was lost, or if a kernel faulted, even with nothing waiting for it.
inline int exit_status(bool has_kernels) {
#ifdef __CUDACC__
  const cudaError_t status = has_kernels ? cudaDeviceSynchronize() : cudaSuccess;
  if (status != cudaSuccess && status == cudaDeviceSynchronize() && status != cudaErrorNoDevice &&
      status != cudaErrorInsufficientDriver) {
    fprintf(stderr, "error: a kernel faulted: %s (%s)\n", cudaGetErrorString(status),
            cudaGetErrorName(status));
    return 1;
  }
#endif
  return ferror(stdout) != 0;
}

} // namespace warplit
