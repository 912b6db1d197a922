__global__ void idle() { [[maybe_unused]] int local = 3; }
