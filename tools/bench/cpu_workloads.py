"""The kernels of cpu_device.py. Each reads `x`, writes `y`, and has `n` elements."""

from typing import NamedTuple


class Workload(NamedTuple):
    name: str
    what: str
    size: int
    kernel: str
    grid: tuple[int, int]
    block: tuple[int, int]
    element: str = "float"
    # C++ that does the parts `first` to `last` of `parts`. With none, the peer is PoCL.
    loop: str = ""
    parts: str = "n"


def elementwise(name: str, what: str, size: int, body: str) -> Workload:
    kernel = f"int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) {{ {body} }}"
    loop = f"for (int i = first; i < last; ++i) {{ {body} }}"
    return Workload(name, what, size, kernel, (size // 256, 1), (256, 1), loop=loop)


TILED = """
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int tile = 0; tile < 512; tile += 16) {
    left[ty][tx] = x[row * 512 + tile + tx];
    right[ty][tx] = x[(tile + ty) * 512 + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  y[row * 512 + column] = sum;
"""
SCAN = """
  __shared__ int sums[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  sums[t] = x[i];
  __syncthreads();
  for (int step = 1; step < blockDim.x; step *= 2) {
    int before = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += before;
    __syncthreads();
  }
  y[i] = sums[t];
"""
REDUCTION = """
  __shared__ float sums[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  sums[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (t < step) sums[t] += sums[t + step];
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = sums[0];
"""
STENCIL = """
  __shared__ float tile[18][18];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  int i = row * 2048 + column;
  tile[ty + 1][tx + 1] = x[i];
  if (tx == 0) tile[ty + 1][0] = column > 0 ? x[i - 1] : 0;
  if (tx == 15) tile[ty + 1][17] = column < 2047 ? x[i + 1] : 0;
  if (ty == 0) tile[0][tx + 1] = row > 0 ? x[i - 2048] : 0;
  if (ty == 15) tile[17][tx + 1] = row < 2047 ? x[i + 2048] : 0;
  __syncthreads();
  y[i] = 4 * tile[ty + 1][tx + 1] + tile[ty][tx + 1] + tile[ty + 2][tx + 1] + tile[ty + 1][tx] +
         tile[ty + 1][tx + 2];
"""
HISTOGRAM = """
  __shared__ int bins[256];
  int t = threadIdx.x;
  bins[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x * 16 + t, k = 0; k < 16; ++k, i += blockDim.x)
    atomicAdd(&bins[(x[i] * 37 + i) & 255], 1);
  __syncthreads();
  atomicAdd(&y[t], bins[t]);
"""
SHUFFLE = """
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = x[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[i / 32] = sum;
"""
SHUFFLE_LOOP = """
  for (int warp = first; warp < last; ++warp) {
    float sum = 0;
    for (int lane = 0; lane < 32; ++lane) sum += x[warp * 32 + lane];
    y[warp] = sum;
  }
"""
COLLATZ = """
  int steps = 0;
  for (long v = i + 1; v > 1; ++steps) v = v % 2 ? 3 * v + 1 : v / 2;
  y[i] = steps;
"""

MANY = 1 << 22
ROW = (256, 1)
SQUARE = (16, 16)
WORKLOADS = [
    Workload("tiled", "A 512 by 512 product in tiles of 16", 512 * 512, TILED, (32, 32), SQUARE),
    Workload("scan", "A scan in each block", MANY, SCAN, (MANY // 256, 1), ROW, "int"),
    Workload("reduction", "A tree of sums in each block", MANY, REDUCTION, (MANY // 256, 1), ROW),
    Workload("stencil", "Five points, from a tile with a halo", MANY, STENCIL, (128, 128), SQUARE),
    Workload("histogram", "256 bins in each block", MANY, HISTOGRAM, (MANY // 4096, 1), ROW, "int"),
    Workload(
        "shuffle",
        "The sum of each warp, by shuffles",
        1 << 24,
        SHUFFLE,
        (1 << 16, 1),
        ROW,
        loop=SHUFFLE_LOOP,
        parts="n / 32",
    ),
    elementwise("gather", "Loads whose index is data", 1 << 24, "y[i] = x[i ^ (int)x[i]];"),
    elementwise("saxpy", "`y += 2 * x`", 1 << 24, "y[i] += 2 * x[i];"),
    elementwise("collatz", "A loop of another length in each thread", 1 << 18, COLLATZ),
]
