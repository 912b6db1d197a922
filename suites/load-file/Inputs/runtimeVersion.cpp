int runtimeMajorVersion() {
  int encoded = 0;
  cudaRuntimeGetVersion(&encoded);
  return encoded / 1000;
}
