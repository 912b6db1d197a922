__global__ void storeAnswer(int *result) { *result = 6 * 7; }
