// Memory that is allocated in the order of a stream or of a graph.
#include "Inputs/graph.cuh"

const cudaMemLocation GPU = {cudaMemLocationTypeDevice, 0};

cudaMemPoolProps on_device() {
  cudaMemPoolProps p = {cudaMemAllocationTypePinned};
  p.location = GPU;
  return p;
}

void show_use(cudaMemPool_t pool) {
  for (int attribute : {5, 6, 7, 8}) {
    uint64_t bytes = 9;
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(attribute), &bytes);
    SHOW(bytes);
  }
}

SWEEP(ordered) {
  cudaStream_t stream = new_stream();
  int *p, host;
  for (size_t size : {size_t(0), size_t(4), size_t(1) << 60}) {
    p = &host;
    CALL(cudaMallocAsync(&p, size, stream));
    SHOW(p == nullptr);
    if (p != &host)
      CALL(cudaFreeAsync(p, stream));
  }
  CALL(cudaMallocAsync((void **)nullptr, 4, stream));
  CALL(cudaFreeAsync(&host, stream));
  CALL(cudaFreeAsync(zeroed(), stream));
  cudaMallocManaged(&p, 4);
  CALL(cudaFreeAsync(p, stream));
  cudaMallocHost(&p, 4);
  CALL(cudaFreeAsync(p, stream));
  cudaMallocAsync(&p, 8, stream);
  cudaMemsetAsync(p, 0, 4, stream);
  append<<<1, 1, 0, stream>>>(p, 3);
  SHOW(fetch(p));
  CALL(cudaFreeAsync(p + 1, stream));
  CALL(cudaFree(p));
}

SWEEP(choice) {
  cudaMemPool_t standard, found, own;
  cudaMemPoolProps good = on_device(), p;
#define WITH(...) (p = good, __VA_ARGS__, &p)
  CALL(cudaDeviceGetDefaultMemPool(&standard, 0));
  CALL(cudaDeviceGetDefaultMemPool(&found, 99));
  CALL(cudaDeviceGetDefaultMemPool(nullptr, 0));
  CALL(cudaDeviceGetMemPool(&found, 0));
  SHOW(found == standard);
  CALL(cudaDeviceGetMemPool(&found, 99));
  CALL(cudaMemPoolCreate(&own, nullptr));
  CALL(cudaMemPoolCreate(nullptr, &good));
  CALL(cudaMemPoolCreate(&own, WITH(p.allocType = cudaMemAllocationTypeInvalid)));
  CALL(cudaMemPoolCreate(&own, WITH(p.location.id = 99)));
  CALL(cudaMemPoolCreate(&own, WITH(p.location.type = cudaMemLocationTypeInvalid)));
  CALL(cudaMemPoolCreate(&own, &good));
  CALL(cudaDeviceSetMemPool(0, own));
  CALL(cudaDeviceSetMemPool(99, own));
  CALL(cudaDeviceSetMemPool(0, nullptr));
  cudaDeviceGetMemPool(&found, 0);
  SHOW(found == own);
  void *memory;
  cudaMallocAsync(&memory, 100, 0);
  show_use(own);
  CALL(cudaMemPoolDestroy(own));
  cudaDeviceGetMemPool(&found, 0);
  SHOW(found == standard);
  CALL(cudaMemset(memory, 0, 100));
  CALL(cudaFreeAsync(memory, 0));
  CALL(cudaMemPoolDestroy(standard));
  CALL(cudaMemPoolDestroy(nullptr));
  CALL(cudaMallocFromPoolAsync(&memory, 4, nullptr, 0));
  cudaMemLocation where = GPU;
  CALL(cudaMemGetDefaultMemPool(&found, &where, cudaMemAllocationTypePinned));
  SHOW(found == standard);
  CALL(cudaMemGetDefaultMemPool(&found, &where, cudaMemAllocationTypeInvalid));
  cudaMemPoolCreate(&own, &good);
  CALL(cudaMemSetMemPool(&where, cudaMemAllocationTypePinned, own));
  CALL(cudaMemGetMemPool(&found, &where, cudaMemAllocationTypePinned));
  SHOW(found == own);
  cudaMemPoolDestroy(own);
  CALL(cudaMemPoolCreate(&own, WITH(p.maxSize = 64 << 20)));
  CALL(cudaMallocFromPoolAsync(&memory, 40 << 20, own, 0));
  CALL(cudaMallocFromPoolAsync(&memory, 40 << 20, own, 0));
}

SWEEP(attributes) {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = on_device();
  cudaMemPoolCreate(&pool, &properties);
  for (int attribute = 0; attribute < 10; attribute++) {
    uint64_t value = 0;
    CALL(cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(attribute), &value));
    SHOW(value);
    for (uint64_t set : {5, 0}) {
      value = set;
      CALL(cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(attribute), &value));
      cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(attribute), &value);
      SHOW(value);
    }
  }
  CALL(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, nullptr));
  cudaMemAccessFlags flags;
  cudaMemLocation where = GPU;
  CALL(cudaMemPoolGetAccess(&flags, pool, &where));
  SHOW(flags);
  where.id = 99;
  CALL(cudaMemPoolGetAccess(&flags, pool, &where));
  for (cudaMemAccessDesc access : {cudaMemAccessDesc{GPU, cudaMemAccessFlagsProtReadWrite},
                                   {GPU, cudaMemAccessFlagsProtNone},
                                   {GPU, cudaMemAccessFlagsProtRead},
                                   {where, cudaMemAccessFlagsProtReadWrite}})
    CALL(cudaMemPoolSetAccess(pool, &access, 1));
  CALL(cudaMemPoolSetAccess(pool, nullptr, 0));
}

SWEEP(use) {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = on_device();
  cudaMemPoolCreate(&pool, &properties);
  void *small, *large;
  CALL(cudaMallocFromPoolAsync(&small, 100, pool, 0));
  show_use(pool);
  cudaFreeAsync(small, 0);
  show_use(pool);
  cudaStreamSynchronize(0);
  show_use(pool);
  uint64_t value = ~0ull;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value);
  cudaMallocFromPoolAsync(&large, 70 << 20, pool, 0);
  show_use(pool);
  cudaFreeAsync(large, 0);
  cudaDeviceSynchronize();
  show_use(pool);
  CALL(cudaMemPoolTrimTo(pool, 200 << 20));
  show_use(pool);
  CALL(cudaMemPoolTrimTo(pool, 0));
  show_use(pool);
  CALL(cudaMemPoolTrimTo(nullptr, 0));
  value = 0;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &value);
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &value);
  show_use(pool);
}

cudaGraphNode_t node;
int *add_allocation(cudaGraph_t graph, size_t size) {
  cudaMemAllocNodeParams p = {on_device(), nullptr, 0, size};
  CALL(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &p));
  return (int *)p.dptr;
}

void show_graph_use() {
  for (int attribute : {0, 1, 2, 3}) {
    uint64_t bytes = 9;
    cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(attribute), &bytes);
    SHOW(bytes);
  }
}

__global__ void put(int *to, int value) { *to = value; }
__global__ void get(int *to, const int *from) { *to = *from; }

SWEEP(graph_memory) {
  int *number = zeroed(), *memory;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph, clone;
  show_graph_use();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  CALL(cudaMallocAsync(&memory, 400, stream));
  put<<<1, 1, 0, stream>>>(memory, 7);
  CALL(cudaMemcpyAsync(memory + 1, memory, 4, D2D, stream));
  get<<<1, 1, 0, stream>>>(number, memory + 1);
  CALL(cudaFreeAsync(memory, stream));
  cudaStreamEndCapture(stream, &graph);
  show_shape(graph);
  cudaGraphExec_t executable = instantiate(graph);
  show_graph_use();
  launch(executable, number);
  launch(executable, number);
  show_graph_use();
  cudaGraphNode_t nodes[5];
  size_t count = 5;
  cudaGraphGetNodes(graph, nodes, &count);
  cudaMemAllocNodeParams p;
  void *freed;
  CALL(cudaGraphMemAllocNodeGetParams(nodes[0], &p));
  SHOW(p.bytesize);
  SHOW(p.dptr == memory);
  SHOW(p.poolProps.location.type);
  SHOW(p.poolProps.allocType);
  CALL(cudaGraphMemFreeNodeGetParams(nodes[4], &freed));
  SHOW(freed == memory);
  CALL(cudaGraphMemAllocNodeGetParams(nodes[4], &p));
  CALL(cudaGraphMemFreeNodeGetParams(nodes[0], &freed));
  instantiate(graph);
  CALL(cudaGraphClone(&clone, graph));
  CALL(cudaGraphAddChildGraphNode(&node, new_graph(), nullptr, 0, graph));
  CALL(cudaGraphDestroyNode(nodes[1]));
  CALL(cudaGraphRemoveDependencies(graph, nodes + 2, nodes + 3, nullptr, 1));
  CALL(cudaGraphAddMemFreeNode(&node, graph, nodes + 4, 1, memory));
  CALL(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, memory));
  CALL(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, number));
  CALL(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, nullptr));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaDeviceSynchronize();
  CALL(cudaDeviceGraphMemTrim(0));
  CALL(cudaDeviceGraphMemTrim(99));
  show_graph_use();
  for (int attribute : {0, 1, 2, 3, 4})
    for (uint64_t value : {1, 0})
      CALL(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttributeType(attribute), &value));
  show_graph_use();
  CALL(cudaDeviceGetGraphMemAttribute(99, cudaGraphMemAttrUsedMemHigh, &freed));
  CALL(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, nullptr));
  add_allocation(new_graph(), 0);
  CALL(cudaGraphAddMemAllocNode(&node, new_graph(), nullptr, 0, nullptr));
  p = {}, p.bytesize = 4;
  CALL(cudaGraphAddMemAllocNode(&node, new_graph(), nullptr, 0, &p));
}

SWEEP(outliving_a_graph) {
  cudaGraph_t graph = new_graph(), freeing = new_graph();
  int *memory = add_allocation(graph, 64);
  cudaMemsetParams set = {memory, 0, 5, 4, 1, 1};
  cudaGraphNode_t next;
  CALL(cudaGraphAddMemsetNode(&next, graph, &node, 1, &set));
  cudaGraphExec_t executable = instantiate(graph);
  CALL(cudaGraphLaunch(executable, 0));
  SHOW(fetch(memory));
  CALL(cudaGraphLaunch(executable, 0));
  CALL(cudaFreeAsync(memory, 0));
  CALL(cudaGraphLaunch(executable, 0));
  SHOW(fetch(memory));
  CALL(cudaFree(memory));
  CALL(cudaFree(memory));
  CALL(cudaGraphAddMemFreeNode(&next, freeing, nullptr, 0, memory));
  cudaGraphExec_t frees = instantiate(freeing);
  CALL(cudaGraphLaunch(executable, 0));
  CALL(cudaGraphLaunch(frees, 0));
  CALL(cudaGraphLaunch(frees, 0));
  CALL(cudaGraphLaunch(executable, 0));
  CALL(cudaGraphLaunch(frees, 0));
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(executable);
  executable = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  CALL(cudaGraphLaunch(executable, 0));
  CALL(cudaGraphLaunch(executable, 0));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  SHOW(fetch(memory));
  CALL(cudaFree(memory));
  cudaGraphNodeParams allocation = {cudaGraphNodeTypeMemAlloc},
                      release = {cudaGraphNodeTypeMemFree};
  allocation.alloc = {on_device(), nullptr, 0, 8};
  graph = new_graph();
  CALL(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &allocation));
  release.free.dptr = allocation.alloc.dptr;
  CALL(cudaGraphAddNode(&next, graph, nullptr, nullptr, 0, &release));
  CALL(cudaGraphAddNode(&next, graph, &node, nullptr, 1, &release));
  CALL(cudaGraphNodeSetParams(node, &allocation));
  show_shape(graph);
}

// CHECK: ordered: 0 1 0 0 0 0 2 1 0 1 1 0 801 1 3 1 0
// CHECK-NEXT: choice: 0 101 1 0 1 1 1 1 1 1 1 0 0 1 1 1 33554432 33554432 100 100 0 1
// CHECK-NEXT: choice: 0 0 1 1 1 0 1 1 0 0 1 0 0 2
// CHECK-NEXT: attributes: 1 0 1 5 1 0 0/1 1 0 1 0 0 0 1 0 1 0 0 0 1 0 1 0 0 0 0 0 5 0
// CHECK-NEXT: attributes: 0 0 0 1 0 1 0 0 0 1 0 0 0 0 0 1 0 1 0 0 0 1 0 0 0 1 0 1 5 1
// CHECK-NEXT: attributes: 0 1 0 3 1 0 101 801 101 0
// CHECK-NEXT: use: 0 33554432 33554432 100 100 33554432 33554432 0 100 0 33554432 0 100
// CHECK-NEXT: use: 100663296 100663296 73400320 73400320 100663296 100663296 0 73400320
// CHECK-NEXT: use: 0 100663296 100663296 0 73400320 0 0 100663296 0 73400320 1 0 0 0
// CHECK-NEXT: use: 0
// CHECK-NEXT: graph_memory: 0 0 0 0 0 0 0 [a010b,01,12,23,34] 0 0 0 0 0 0 7 0 7 33554432
// CHECK-NEXT: graph_memory: 33554432 33554432 33554432 0 400 1 1 1 0 1 1 1 801 801 801
// CHECK-NEXT: graph_memory: 801 801 1 1 1 1 0 101 0 33554432 0 33554432 1 1 1 0 1 1 1
// CHECK-NEXT: graph_memory: 0 1 1 0 0 0 0 101 1 1 1 1
// CHECK-NEXT: outliving_a_graph: 0 0 0 0 5 1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 0 5 0 0 0 1 801
// CHECK-NEXT: outliving_a_graph: [ab]
