__global__ void scale(float *values) { values[threadIdx.x] *= 3.0f; }
int onHost(int n) { return n + 12345; }
