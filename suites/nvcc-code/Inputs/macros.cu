#if defined(__CUDA__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ != CUDART_VERSION / 1000
#error "this is not what nvcc defines"
#endif
