// Capturing streams into graphs, and what a capture forbids.
#include "Inputs/graph.cuh"

#include <functional>
#include <thread>

const cudaStreamCaptureMode GLOBAL = cudaStreamCaptureModeGlobal,
                            LOCAL = cudaStreamCaptureModeThreadLocal,
                            RELAXED = cudaStreamCaptureModeRelaxed;

void show_status(cudaStream_t stream) {
  auto status = cudaStreamCaptureStatus(9);
  CALL(cudaStreamIsCapturing(stream, &status));
  SHOW(status);
}

cudaGraph_t end(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  CALL(cudaStreamEndCapture(stream, &graph));
  if (graph)
    show_shape(graph);
  return graph;
}

SWEEP(beginning) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  CALL(cudaStreamBeginCapture(0, GLOBAL));
  CALL(cudaStreamBeginCapture(cudaStreamLegacy, GLOBAL));
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)));
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL(cudaStreamEndCapture(0, &graph));
  CALL(cudaStreamIsCapturing(stream, nullptr));
  CALL(cudaStreamBeginCapture(stream, GLOBAL));
  CALL(cudaStreamBeginCapture(stream, GLOBAL));
  show_status(stream);
  show_status(0);
  show_status(cudaStreamPerThread);
  show_status(stream);
  end(stream);
  show_status(stream);
  CALL(cudaStreamBeginCapture(cudaStreamPerThread, LOCAL));
  show_status(cudaStreamPerThread);
  end(cudaStreamPerThread);
  cudaStreamBeginCapture(stream, GLOBAL);
  CALL(cudaStreamEndCapture(stream, nullptr));
  show_status(stream);
  end(stream);
  for (auto mode : {GLOBAL, LOCAL, RELAXED}) {
    stream = new_stream();
    cudaStreamBeginCapture(stream, mode);
    std::thread([&] { end(stream); }).join();
    show_status(stream);
    end(stream);
  }
  for (int set : {1, 2, 3, 0}) {
    auto mode = cudaStreamCaptureMode(set);
    CALL(cudaThreadExchangeStreamCaptureMode(&mode));
    SHOW(mode);
  }
}

// Each call is made in a capture: its code, and how the capture then ends.
SWEEP(calls) {
  int *number = zeroed(64), value = 0, *spare;
  void *p;
  size_t size;
  float time;
  alignas(4096) static char page[4096];
  cudaStream_t stream, other = new_stream(), made;
  cudaEvent_t done = new_event(), inside;
  cudaArray_t array;
  auto format = cudaCreateChannelDesc<int>();
  cudaGraph_t graph = new_graph();
  add_append(graph, number, 1);
  cudaGraphExec_t executable = instantiate(graph), again;
  cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
  char *shared;
  cudaMallocManaged(&shared, 64);
  cudaEventRecord(done, other);
  cudaDeviceSynchronize();
#define DURING(...)                                                                                \
  for (auto mode : {GLOBAL, RELAXED}) {                                                            \
    stream = new_stream(), inside = new_event(), spare = zeroed();                                 \
    cudaStreamBeginCapture(stream, mode);                                                          \
    cudaEventRecord(inside, stream);                                                               \
    CALL(__VA_ARGS__);                                                                             \
    end(stream);                                                                                   \
  }
  DURING(cudaMalloc(&p, 4));
  DURING(cudaMallocHost(&p, 4));
  DURING(cudaMallocManaged(&p, 4));
  DURING(cudaMallocPitch(&p, &size, 4, 4));
  DURING(cudaMallocArray(&array, &format, 4));
  DURING(cudaFree(spare));
  DURING(cudaFree(nullptr));
  DURING(cudaHostRegister(page, 4096, 0));
  DURING(cudaHostUnregister(page));
  DURING(cudaMemGetInfo(&size, &size));
  DURING(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  DURING(cudaDeviceSynchronize());
  DURING(cudaStreamSynchronize(stream));
  DURING(cudaStreamQuery(stream));
  DURING(cudaStreamSynchronize(other));
  DURING(cudaStreamQuery(other));
  DURING(cudaStreamSynchronize(0));
  DURING(cudaStreamQuery(0));
  DURING(cudaEventQuery(done));
  DURING(cudaEventSynchronize(done));
  DURING(cudaEventElapsedTime(&time, done, done));
  DURING(cudaEventQuery(inside));
  DURING(cudaEventSynchronize(inside));
  DURING(cudaEventElapsedTime(&time, inside, inside));
  DURING(cudaMemcpy(&value, number, 4, D2H));
  DURING(cudaMemset(number, 0, 4));
  DURING(cudaMemsetAsync(number, 0, 4, other));
  DURING(cudaEventRecord(new_event(), 0));
  DURING(cudaStreamWaitEvent(0, inside));
  DURING(cudaMemcpyAsync(&value, number, 4, D2H, stream));
  DURING(cudaMemcpyAsync(number, number + 1, 0, D2D, stream));
  DURING(cudaMemcpyAsync(nullptr, number, 4, D2H, stream));
  DURING(cudaMemsetAsync(number, 0, 4, stream));
  DURING(cudaMemsetAsync(number, 0, 0, stream));
  DURING(cudaMemset2DAsync(number, 16, 0, 4, 4, stream));
  DURING(cudaMemcpyPeerAsync(number, 0, number + 1, 0, 4, stream));
  DURING(cudaLaunchHostFunc(stream, [](void *) {}, nullptr));
  DURING(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 0));
  DURING(cudaStreamWaitEvent(stream, done));
  DURING(cudaStreamWaitEvent(stream, new_event()));
  DURING(cudaStreamWaitEvent(stream, done, cudaEventWaitExternal));
  DURING(cudaEventRecordWithFlags(new_event(), stream, cudaEventRecordExternal));
  DURING(cudaGraphLaunch(executable, stream));
  DURING(cudaGraphUpload(executable, stream));
  DURING(cudaGraphInstantiate(&again, graph));
  DURING(cudaStreamCreate(&made));
  DURING(cudaMemPrefetchAsync(shared, 4, gpu, 0, stream));
  DURING(cudaStreamAttachMemAsync(stream, shared));
  DURING(cudaMallocAsync(&p, 4, other));
  DURING(cudaFreeAsync(spare, stream));
  DURING(cudaStreamGetPriority(stream, &value));
}

SWEEP(threads) {
  void *p;
  for (auto mode : {GLOBAL, LOCAL, RELAXED})
    for (auto own : {GLOBAL, LOCAL, RELAXED})
      for (bool same_thread : {true, false}) {
        cudaStream_t stream = new_stream();
        auto allocate = [&] {
          auto swap = own;
          cudaThreadExchangeStreamCaptureMode(&swap);
          CALL(cudaMalloc(&p, 4));
          cudaThreadExchangeStreamCaptureMode(&swap);
        };
        cudaStreamBeginCapture(stream, mode);
        same_thread ? allocate() : std::thread(allocate).join();
        end(stream);
      }
}

SWEEP(invalidated) {
  int *number = zeroed();
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaEvent_t event = new_event();
  cudaStreamBeginCapture(stream, RELAXED);
  cudaEventRecord(event, stream);
  cudaStreamQuery(stream);
  cudaGetLastError();
  show_status(stream);
  CALL(cudaMemsetAsync(number, 0, 4, stream));
  CALL(cudaStreamWaitEvent(other, event));
  show_status(other);
  CALL(cudaEventRecord(event, stream));
  CALL(cudaStreamSynchronize(stream));
  CALL(cudaStreamBeginCapture(stream, RELAXED));
  end(stream);
  show_status(stream);
  show_status(other);
  CALL(cudaMemsetAsync(number, 0, 4, stream));
  CALL(cudaEventQuery(event));
  CALL(cudaEventSynchronize(event));
  CALL(cudaStreamWaitEvent(other, event));
  CALL(cudaEventRecord(event, stream));
  CALL(cudaEventSynchronize(event));
  stream = new_stream(cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, RELAXED);
  cudaEventRecord(event, stream);
  show_status(0);
  CALL(cudaMemset(number, 0, 4));
  end(stream);
  CALL(cudaEventQuery(event));
  CALL(cudaEventSynchronize(event));
  CALL(cudaStreamWaitEvent(other, event));
  show_status(other);
}

SWEEP(branches) {
  int *number = zeroed(), *aside = zeroed();
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t event = new_event();
  auto follow = [&](cudaStream_t waiting, cudaStream_t awaited) {
    cudaEventRecord(event, awaited);
    CALL(cudaStreamWaitEvent(waiting, event));
  };
  cudaStreamBeginCapture(first, GLOBAL);
  append<<<1, 1, 0, first>>>(number, 1);
  follow(second, first);
  show_status(second);
  append<<<1, 1, 0, second>>>(number, 2);
  append<<<1, 1, 0, first>>>(aside, 3);
  follow(first, second);
  follow(first, second);
  append<<<1, 1, 0, first>>>(number, 4);
  launch(instantiate(end(first)), number);
  show_status(second);
  cudaStreamBeginCapture(first, GLOBAL);
  append<<<1, 1, 0, first>>>(number, 1);
  follow(second, first);
  append<<<1, 1, 0, second>>>(number, 2);
  follow(first, second);
  append<<<1, 1, 0, first>>>(number, 3);
  end(first);
  cudaStreamBeginCapture(first, GLOBAL);
  follow(second, first);
  end(first);
  show_status(second);
  cudaStreamBeginCapture(first, GLOBAL);
  follow(second, first);
  append<<<1, 1, 0, second>>>(number, 2);
  end(first);
  show_status(first);
  show_status(second);
  first = new_stream(), second = new_stream();
  cudaStreamBeginCapture(first, GLOBAL);
  follow(second, first);
  end(second);
  show_status(first);
  end(first);
  first = new_stream(), second = new_stream();
  cudaStreamBeginCapture(first, GLOBAL);
  cudaStreamBeginCapture(second, GLOBAL);
  follow(second, first);
  end(first);
  end(second);
}

SWEEP(dependencies) {
  int *number = zeroed();
  cudaStream_t stream = new_stream();
  cudaStreamCaptureStatus status;
  unsigned long long id = 0, earlier;
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t *tips;
  const cudaGraphEdgeData *data;
  size_t count = 9;
  CALL(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count));
  SHOW(status);
  CALL(cudaStreamGetCaptureInfo(stream, nullptr));
  CALL(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
  cudaStreamBeginCapture(stream, GLOBAL);
  CALL(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count));
  SHOW(status);
  SHOW(count);
  earlier = id;
  append<<<1, 1, 0, stream>>>(number, 1);
  CALL(cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count));
  SHOW(count);
  SHOW(id == earlier);
  cudaGraphNode_t added = add_append(graph, number, 2, {tips[0]}), foreign = add_empty(new_graph());
  CALL(cudaStreamUpdateCaptureDependencies(stream, &added, nullptr, 1,
                                           cudaStreamAddCaptureDependencies));
  cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count);
  SHOW(count);
  CALL(cudaStreamUpdateCaptureDependencies(stream, &added, nullptr, 1,
                                           cudaStreamSetCaptureDependencies));
  cudaStreamGetCaptureInfo(stream, &status, &id, &graph, &tips, &data, &count);
  SHOW(count);
  CALL(cudaStreamUpdateCaptureDependencies(stream, &added, nullptr, 1, 2));
  CALL(cudaStreamUpdateCaptureDependencies(stream, &foreign, nullptr, 1, 0));
  append<<<1, 1, 0, stream>>>(number, 3);
  SHOW(end(stream) == graph);
  launch(instantiate(graph), number);
  graph = new_graph(), added = add_append(graph, number, 4);
  CALL(cudaStreamBeginCaptureToGraph(stream, graph, &added, nullptr, 1, GLOBAL));
  cudaStreamGetCaptureInfo(stream, &status, &id);
  SHOW(id == earlier);
  append<<<1, 1, 0, stream>>>(number, 5);
  SHOW(end(stream) == graph);
  launch(instantiate(graph), number);
  CALL(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, GLOBAL));
  cudaMemsetAsync(number, 0, 4, stream);
  end(stream);
  CALL(cudaStreamBeginCaptureToGraph(stream, graph, &foreign, nullptr, 1, GLOBAL));
  end(stream);
  cudaStreamBeginCapture(stream, GLOBAL);
  cudaStreamGetCaptureInfo(stream, &status, &id, &graph);
  add_empty(graph);
  end(stream);
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(stream, RELAXED);
  cudaStreamGetCaptureInfo(stream, &status, &id, &graph);
  CALL(cudaGraphInstantiate(&executable, graph));
  CALL(cudaGraphDestroy(graph));
  end(stream);
  cudaStreamBeginCapture(stream, GLOBAL);
  CALL(cudaStreamDestroy(stream));
  void *p;
  CALL(cudaMalloc(&p, 4));
}

// CHECK: beginning: 900 900 1 401 401 1 0 401 0 1 906 9 0 0 0 1 0 [] 0 0 0 0 1 0
// CHECK-NEXT: beginning: [] 0 0 0 401 908 0 0 401 908 0 0 401 0 [] 0 0 401 0 0 0 1 0
// CHECK-NEXT: beginning: 2 0 3
// CHECK-NEXT: calls: 0 900 901 0 0 [] 900 901 0 0 [] 900 901 0 0 [] 900 901 0 0 [] 900
// CHECK-NEXT: calls: 901 0 0 [] 900 901 0 0 [] 900 901 0 0 [] 900 901 0 0 [] 900 901
// CHECK-NEXT: calls: 0 0 [] 0 0 [] 0 0 [] 900 901 0 0 [] 900 901 900 901 900 901 900
// CHECK-NEXT: calls: 901 900 901 900 901 900 901 0 0 [] 900 901 0 0 [] 906 901 906 901
// CHECK-NEXT: calls: 906 901 906 901 900 901 0 0 [] 900 901 0 0 [] 0 0 [] 0 0 [] 907
// CHECK-NEXT: calls: 901 907 901 907 901 907 901 907 0 [] 907 0 [] 906 901 906 901 906
// CHECK-NEXT: calls: 901 906 901 0 0 [] 0 0 [] 906 901 906 901 906 901 906 901 0 0 [1]
// CHECK-NEXT: calls: 0 0 [1] 0 0 [] 0 0 [] 1 0 [] 1 0 [] 0 0 [2] 0 0 [2] 0 0 [] 0 0 []
// CHECK-NEXT: calls: 0 0 [2] 0 0 [2] 900 901 900 901 0 0 [3] 0 0 [3] 900 901 900 901
// CHECK-NEXT: calls: 905 901 905 901 0 0 [] 0 0 [] 0 0 [6] 0 0 [6] 0 0 [7] 0 0 [7] 900
// CHECK-NEXT: calls: 901 900 901 900 901 900 901 900 901 0 0 [] 0 0 [] 0 0 [] 900 901
// CHECK-NEXT: calls: 900 901 900 901 900 901 900 901 0 0 [] 1 0 [] 1 0 [] 0 0 [] 0 0
// CHECK-NEXT: calls: []
// CHECK-NEXT: threads: 900 901 900 901 900 901 0 0 [] 0 0 [] 0 0 [] 900 901 0 0 [] 900
// CHECK-NEXT: threads: 901 0 0 [] 0 0 [] 0 0 [] 0 0 [] 0 0 [] 0 0 [] 0 0 [] 0 0 [] 0
// CHECK-NEXT: threads: 0 []
// CHECK-NEXT: invalidated: 0 2 901 1 0 0 901 900 401 901 0 0 0 0 0 1 1 1 0 0 0 0 0 0 []
// CHECK-NEXT: invalidated: 1 1 1 0 0
// CHECK-NEXT: branches: 0 0 1 0 0 0 [0000,01,02,13,23] 0 0 124 0 0 0 0 0 [000,01,02,12]
// CHECK-NEXT: branches: 0 0 [] 0 0 0 904 0 0 0 0 0 903 0 2 901 902 901 901
// CHECK-NEXT: dependencies: 0 0 1 401 0 1 0 0 1 1 0 2 0 1 1 1 0 [000,01,12] 1 0 0 123
// CHECK-NEXT: dependencies: 0 0 0 [00,01] 1 0 0 45 0 0 [002,01] 1 401 0 [5] 0 401 0 []
// CHECK-NEXT: dependencies: 0 0
