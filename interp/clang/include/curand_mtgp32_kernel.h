// Clang includes this header of cuRAND in all CUDA code, and many toolkits come without cuRAND.
