// Streams, events and host functions.
#include "Inputs/sweep.cuh"

#include <atomic>

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
std::atomic<bool> released;
void hold(void *) {
  while (!released)
    ;
}

SWEEP(creation) {
  cudaStream_t stream;
  unsigned flags;
  int value;
  CALL(cudaStreamCreate(&stream));
  CALL(cudaStreamDestroy(stream));
  CALL(cudaStreamCreate(nullptr));
  for (unsigned set : {0, 1, 2, 3})
    CALL(cudaStreamCreateWithFlags(&stream, set));
  for (int priority : {-100, -5, -1, 0, 1}) {
    CALL(cudaStreamCreateWithPriority(&stream, 1, priority));
    cudaStreamGetPriority(stream, &value);
    SHOW(value);
  }
  unsigned long long id, previous = ~0ull;
  for (cudaStream_t each : {stream, cudaStream_t(0), cudaStreamLegacy, cudaStreamPerThread}) {
    CALL(cudaStreamGetFlags(each, &flags));
    SHOW(flags);
    CALL(cudaStreamGetPriority(each, &value));
    SHOW(value);
    CALL(cudaStreamGetDevice(each, &value));
    SHOW(value);
    CALL(cudaStreamGetId(each, &id));
    SHOW(id == previous);
    previous = id;
    CALL(cudaStreamQuery(each));
    CALL(cudaStreamSynchronize(each));
  }
  CALL(cudaStreamGetFlags(stream, nullptr));
  CALL(cudaStreamGetPriority(stream, nullptr));
  CALL(cudaStreamGetId(stream, nullptr));
  CALL(cudaStreamDestroy(0));
  CALL(cudaStreamDestroy(cudaStreamLegacy));
  CALL(cudaStreamDestroy(cudaStreamPerThread));
}

SWEEP(attributes) {
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaStreamAttrValue value;
  for (int id = 0; id < 13; id++) {
    value = {};
    CALL(cudaStreamGetAttribute(stream, cudaStreamAttrID(id), &value));
    SHOW(value.priority);
    CALL(cudaStreamSetAttribute(stream, cudaStreamAttrID(id), &value));
  }
  for (int policy : {0, 2, 4, 5}) {
    value.syncPolicy = cudaSynchronizationPolicy(policy);
    CALL(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  }
  for (int domain : {1, 2}) {
    value.memSyncDomain = cudaLaunchMemSyncDomain(domain);
    CALL(cudaStreamSetAttribute(stream, cudaStreamAttributeMemSyncDomain, &value));
  }
  int priority, *device = zeroed(64);
  for (int set : {-2, -100}) {
    value.priority = set;
    CALL(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value));
    cudaStreamGetPriority(stream, &priority);
    SHOW(priority);
  }
  for (cudaAccessPolicyWindow window :
       {cudaAccessPolicyWindow{device, 256, 2.0f},
        {device, size_t(1) << 40, 0.5f},
        {device, 256, 0.5f, cudaAccessPropertyNormal, cudaAccessPropertyPersisting},
        {device, 256, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming}}) {
    value.accessPolicyWindow = window;
    CALL(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  }
  CALL(cudaStreamCopyAttributes(other, stream));
  value = {};
  cudaStreamGetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &value);
  SHOW(value.accessPolicyWindow.num_bytes);
  SHOW(value.accessPolicyWindow.hitProp);
  cudaStreamGetAttribute(other, cudaStreamAttributeSynchronizationPolicy, &value);
  SHOW(value.syncPolicy);
  cudaStreamGetPriority(other, &priority);
  SHOW(priority);
}

SWEEP(events) {
  cudaEvent_t event, start = new_event(), end = new_event(),
                     untimed = new_event(cudaEventDisableTiming);
  float time;
  CALL(cudaEventCreate(&event));
  CALL(cudaEventDestroy(event));
  CALL(cudaEventCreate((cudaEvent_t *)nullptr));
  for (unsigned flags : {0, 1, 2, 3, 4, 5, 8})
    CALL(cudaEventCreateWithFlags(&event, flags));
  CALL(cudaEventQuery(start));
  CALL(cudaEventSynchronize(start));
  CALL(cudaStreamWaitEvent(0, start));
  CALL(cudaEventElapsedTime(&time, start, end));
  CALL(cudaEventRecord(start));
  CALL(cudaEventSynchronize(start));
  CALL(cudaEventElapsedTime(&time, start, end));
  CALL(cudaEventRecord(end));
  CALL(cudaEventRecord(untimed));
  cudaDeviceSynchronize();
  CALL(cudaEventElapsedTime(&time, start, end));
  SHOW(time >= 0);
  CALL(cudaEventElapsedTime(&time, end, start));
  SHOW(time <= 0);
  CALL(cudaEventElapsedTime(&time, end, end));
  SHOW(time == 0);
  CALL(cudaEventElapsedTime(&time, start, untimed));
  CALL(cudaEventElapsedTime(nullptr, start, end));
  CALL(cudaEventElapsedTime(&time, nullptr, end));
  for (unsigned flags : {0, 1, 2}) {
    CALL(cudaEventRecordWithFlags(end, 0, flags));
    CALL(cudaStreamWaitEvent(0, end, flags));
  }
  CALL(cudaEventRecord(nullptr));
  CALL(cudaEventQuery(nullptr));
  CALL(cudaEventSynchronize(nullptr));
  CALL(cudaEventDestroy(nullptr));
  CALL(cudaStreamWaitEvent(0, nullptr));
}

SWEEP(unfinished) {
  cudaStream_t held = new_stream(), waiting = new_stream(cudaStreamNonBlocking),
               apart = new_stream(cudaStreamNonBlocking), blocking = new_stream();
  cudaEvent_t start = new_event(), end = new_event();
  int *number = zeroed();
  float time;
  append<<<1, 1, 0, held>>>(number, 1);
  cudaEventRecord(start, held);
  CALL(cudaLaunchHostFunc(held, hold, nullptr));
  append<<<1, 1, 0, held>>>(number, 2);
  cudaEventRecord(end, held);
  CALL(cudaStreamWaitEvent(waiting, end));
  append<<<1, 1, 0, waiting>>>(number, 3);
  CALL(cudaStreamQuery(held));
  CALL(cudaStreamQuery(waiting));
  CALL(cudaStreamQuery(apart));
  CALL(cudaStreamQuery(blocking));
  CALL(cudaStreamQuery(0));
  CALL(cudaEventQuery(end));
  CALL(cudaEventSynchronize(start));
  CALL(cudaEventElapsedTime(&time, start, end));
  CALL(cudaEventDestroy(end));
  CALL(cudaStreamDestroy(held));
  released = true;
  CALL(cudaStreamSynchronize(waiting));
  SHOW(fetch(number));
}

SWEEP(host_functions) {
  cudaStream_t stream = new_stream();
  static cudaStream_t given;
  static int codes[4];
  auto callback = [](cudaStream_t stream, cudaError_t code, void *data) {
    given = stream, *(int *)data = code + 5;
  };
  CALL(cudaStreamAddCallback(stream, callback, codes, 0));
  cudaStreamSynchronize(stream);
  SHOW(given == stream);
  SHOW(codes[0]);
  CALL(cudaStreamAddCallback(0, callback, codes, 0));
  cudaStreamSynchronize(0);
  SHOW(given == nullptr);
  CALL(cudaStreamAddCallback(stream, callback, codes, 1));
  CALL(cudaStreamAddCallback(stream, nullptr, codes, 0));
  CALL(cudaLaunchHostFunc(stream, nullptr, nullptr));
  auto calls_cuda = [](void *) {
    void *p;
    int device;
    codes[0] = cudaMalloc(&p, 4), codes[1] = cudaStreamQuery(0), codes[2] = cudaGetDevice(&device),
    codes[3] = cudaDeviceSynchronize();
  };
  CALL(cudaLaunchHostFunc(stream, calls_cuda, nullptr));
  CALL(cudaStreamSynchronize(stream));
  for (int code : codes)
    SHOW(code);
}

// CHECK: creation: 0 0 1 0 0 1 1 0 -5 0 -5 0 -1 0 0 0 0 0 1 0 0 0 0 0 0 0 0 0 0 0
// CHECK-NEXT: creation: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 400
// CHECK-NEXT: creation: 400 400
// CHECK-NEXT: attributes: 1 0 1 0 0 0 1 0 1 0 -1 1 1 0 1 1 0 1 1 0 1 1 0 1 0 0 0 0 256
// CHECK-NEXT: attributes: 0 0 0 0 1 0 1 1 0 1 1 0 0 1 0 1 0 -2 0 -5 1 1 1 0 0 256 2 4
// CHECK-NEXT: attributes: -5
// CHECK-NEXT: events: 0 0 1 0 0 0 0 1 1 1 0 0 0 400 0 0 400 0 0 0 1 0 1 0 1 400 1 400
// CHECK-NEXT: events: 0 0 401 401 1 1 400 400 400 400 400
// CHECK-NEXT: unfinished: 0 0 600/0 600/0 0 0 600/0 600/0 0 600/0 0 0 0 123
// CHECK-NEXT: host_functions: 0 1 5 0 1 1 1 1 0 0 800 800 800 800
