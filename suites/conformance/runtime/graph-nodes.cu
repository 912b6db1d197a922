// Each kind of node: its parameters, and changing them in a graph and in an instance.
#include "Inputs/graph.cuh"

__device__ int variable[2];

cudaGraph_t graph;
cudaGraphNode_t node, other;

SWEEP(kernels) {
  int *number = zeroed();
  Append kernel(number, 1);
  cudaKernelNodeParams p;
#define KERNEL(...) (p = kernel.parameters, __VA_ARGS__, &p)
  graph = new_graph();
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.func = nullptr)));
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.gridDim.x = 0)));
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.blockDim.x = 1025)));
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.sharedMemBytes = 1 << 20)));
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.kernelParams = nullptr)));
  graph = new_graph();
  CALL(cudaGraphAddKernelNode(&node, graph, nullptr, 0, KERNEL(p.sharedMemBytes = 24)));
  other = add_empty(graph), kernel.digit = 2, p = {};
  CALL(cudaGraphKernelNodeGetParams(node, &p));
  SHOW(p.func == append);
  SHOW(p.gridDim.x);
  SHOW(p.sharedMemBytes);
  SHOW(*(int *)p.kernelParams[1]);
  SHOW(p.extra == nullptr);
  CALL(cudaGraphKernelNodeGetParams(other, &p));
  CALL(cudaGraphKernelNodeGetParams(node, nullptr));
  CALL(cudaGraphKernelNodeSetParams(other, &kernel.parameters));
  cudaGraphExec_t executable = instantiate(graph);
  CALL(cudaGraphKernelNodeSetParams(node, &kernel.parameters));
  launch(executable, number);
  launch(instantiate(graph), number);
  kernel.digit = 3;
  CALL(cudaGraphExecKernelNodeSetParams(executable, node, &kernel.parameters));
  launch(executable, number);
  CALL(cudaGraphExecKernelNodeSetParams(executable, other, &kernel.parameters));
  CALL(cudaGraphExecKernelNodeSetParams(executable, node, KERNEL(p.blockDim.x = 0)));
  cudaGraphKernelNodeGetParams(node, &p);
  SHOW(*(int *)p.kernelParams[1]);
  cudaKernelNodeAttrValue value;
  for (int id : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14}) {
    value = {};
    CALL(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttrID(id), &value));
    SHOW(value.priority);
  }
  for (int id : {1, 2, 3, 6, 8, 10}) {
    value = {};
    CALL(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttrID(id), &value));
  }
  value.priority = -2;
  CALL(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &value));
  CALL(cudaGraphKernelNodeSetAttribute(other, cudaKernelNodeAttributePriority, &value));
  cudaGraphNode_t copy = add_append(graph, number, 4, {node});
  CALL(cudaGraphKernelNodeCopyAttributes(copy, node));
  CALL(cudaGraphKernelNodeCopyAttributes(other, node));
  for (cudaGraphNode_t each : {node, copy}) {
    cudaGraphKernelNodeGetAttribute(each, cudaKernelNodeAttributePriority, &value);
    SHOW(value.priority);
  }
}

SWEEP(sets) {
  int *number = zeroed(64), host;
  cudaMemsetParams good = {number, 0, 0x01020304, 4, 1, 1}, p;
#define SET(...) (p = good, __VA_ARGS__, &p)
  auto add = [&](cudaMemsetParams *parameters) {
    graph = new_graph();
    return cudaGraphAddMemsetNode(&node, graph, nullptr, 0, parameters);
  };
  CALL(add(nullptr));
  CALL(add(SET(p.elementSize = 3)));
  CALL(add(SET(p.elementSize = 8)));
  CALL(add(SET(p.width = 0)));
  CALL(add(SET(p.height = 0)));
  CALL(add(SET(p.dst = nullptr)));
  CALL(add(SET(p.dst = &host)));
  CALL(add(SET(p.dst = (char *)number + 1)));
  CALL(add(SET(p.height = 2)));
  CALL(add(SET(p.height = 2, p.pitch = 6)));
  CALL(add(SET(p.width = 1 << 30)));
  CALL(add(SET(p.elementSize = 1)));
  CALL(add(SET(p.elementSize = 2)));
  CALL(add(SET(p.elementSize = 2, p.value = 0x0506, p.width = 3, p.height = 2, p.pitch = 16)));
  launch(instantiate(graph), number);
  show_memory("set", number, 64);
  p = {};
  CALL(cudaGraphMemsetNodeGetParams(node, &p));
  SHOW(p.pitch);
  SHOW(p.value);
  SHOW(p.elementSize);
  SHOW(p.width);
  SHOW(p.height);
  CALL(cudaGraphMemsetNodeSetParams(node, &good));
  other = add_empty(graph);
  CALL(cudaGraphMemsetNodeSetParams(other, &good));
  CALL(cudaGraphMemsetNodeGetParams(other, &p));
  cudaGraphExec_t executable = instantiate(graph);
  launch(executable, number);
  CALL(cudaGraphExecMemsetNodeSetParams(executable, node, SET(p.value = 9, p.width = 2)));
  launch(executable, number);
  CALL(cudaGraphExecMemsetNodeSetParams(executable, node, SET(p.height = 2, p.pitch = 16)));
  CALL(cudaGraphExecMemsetNodeSetParams(executable, node, SET(p.width = 0)));
  CALL(cudaGraphNodeSetEnabled(executable, node, 0));
  launch(executable, number);
}

SWEEP(copies) {
  int *number = zeroed(64);
  static int host[8] = {11, 12, 13, 14, 15, 16, 17, 18};
  graph = new_graph();
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, number, host, 0, H2D));
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, nullptr, host, 4, H2D));
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, number, host, 4, NO_KIND));
  CALL(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, nullptr));
  graph = new_graph();
  CALL(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, number, host, 4, H2D));
  cudaMemcpy3DParms p = {};
  CALL(cudaGraphMemcpyNodeGetParams(node, &p));
  SHOW(p.srcPtr.ptr == host);
  SHOW(p.dstPtr.ptr == number);
  SHOW(p.srcPtr.pitch);
  SHOW(p.srcPtr.xsize);
  SHOW(p.srcPtr.ysize);
  SHOW(p.extent.width);
  SHOW(p.extent.height);
  SHOW(p.extent.depth);
  SHOW(p.kind);
  cudaGraphExec_t executable = instantiate(graph);
  host[0] = 10;
  launch(executable, number);
  CALL(cudaGraphMemcpyNodeSetParams1D(node, number, host + 1, 4, H2D));
  launch(instantiate(graph), number);
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, node, number, host + 2, 8, H2D));
  launch(executable, number);
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, node, number, number + 8, 4, D2D));
  CALL(cudaGraphExecMemcpyNodeSetParams1D(executable, node, number, host, 0, H2D));
  p = {};
  p.srcPtr = {host, 8, 8, 2};
  p.dstPtr = {number, 16, 16, 2};
  p.srcPos = {4, 1, 0};
  p.extent = {4, 1, 1};
  p.kind = H2D;
  CALL(cudaGraphExecMemcpyNodeSetParams(executable, node, &p));
  launch(executable, number);
  p.srcPos.y = 0, p.extent = {4, 2, 2};
  CALL(cudaGraphExecMemcpyNodeSetParams(executable, node, &p));
  CALL(cudaGraphMemcpyNodeSetParams(node, &p));
  launch(instantiate(graph), number);
  show_memory("box", number, 64);
  CALL(cudaGraphAddMemcpyNode(&other, graph, &node, 1, &p));
  p = {};
  cudaGraphMemcpyNodeGetParams(other, &p);
  SHOW(p.srcPos.x);
  SHOW(p.srcPtr.pitch);
  SHOW(p.srcPtr.xsize);
  SHOW(p.srcPtr.ysize);
  SHOW(p.extent.depth);
  CALL(cudaGraphMemcpyNodeGetParams(add_empty(graph), &p));
  graph = new_graph();
  CALL(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, variable, host, 8, 4, H2D));
  CALL(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, variable, host, 4, 0, D2H));
  CALL(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, host, host, 4, 0, H2D));
  CALL(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, variable, host, 8, 0, H2D));
  CALL(cudaGraphAddMemcpyNodeFromSymbol(&other, graph, &node, 1, number, variable, 4, 4, D2D));
  executable = instantiate(graph);
  launch(executable, number);
  CALL(cudaGraphMemcpyNodeSetParamsToSymbol(node, variable, host + 2, 8, 0, H2D));
  CALL(cudaGraphMemcpyNodeSetParamsFromSymbol(other, number, variable, 4, 0, D2D));
  launch(instantiate(graph), number);
  CALL(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, node, variable, host + 4, 8, 0, H2D));
  CALL(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, other, number, variable, 4, 0, D2D));
  launch(executable, number);
}

SWEEP(host_functions) {
  static int counts[3];
  cudaHostNodeParams p = {nullptr, counts};
  graph = new_graph();
  CALL(cudaGraphAddHostNode(&node, graph, nullptr, 0, nullptr));
  CALL(cudaGraphAddHostNode(&node, graph, nullptr, 0, &p));
  p.fn = [](void *count) { ++*(int *)count; };
  CALL(cudaGraphAddHostNode(&node, graph, nullptr, 0, &p));
  cudaGraphExec_t executable = instantiate(graph);
  cudaGraphLaunch(executable, 0);
  p.userData = counts + 1;
  CALL(cudaGraphHostNodeSetParams(node, &p));
  cudaGraphLaunch(instantiate(graph), 0);
  p.userData = counts + 2;
  CALL(cudaGraphExecHostNodeSetParams(executable, node, &p));
  cudaGraphLaunch(executable, 0);
  cudaGraphLaunch(executable, 0);
  cudaDeviceSynchronize();
  for (int count : counts)
    SHOW(count);
  CALL(cudaGraphHostNodeGetParams(node, &p));
  SHOW(p.userData == counts + 1);
  CALL(cudaGraphHostNodeGetParams(add_empty(graph), &p));
  CALL(cudaGraphNodeSetEnabled(executable, node, 0));
}

SWEEP(events) {
  int *number = zeroed();
  cudaEvent_t first = new_event(), second = new_event(), third = new_event(), read;
  float time;
  graph = new_graph();
  other = add_append(graph, number, 1);
  CALL(cudaGraphAddEventRecordNode(&node, graph, &other, 1, nullptr));
  CALL(cudaGraphAddEventRecordNode(&node, graph, &other, 1, first));
  cudaGraphExec_t recording = instantiate(graph);
  CALL(cudaEventElapsedTime(&time, first, first));
  cudaGraph_t later = new_graph();
  CALL(cudaGraphAddEventWaitNode(&other, later, nullptr, 0, nullptr));
  CALL(cudaGraphAddEventWaitNode(&other, later, nullptr, 0, first));
  add_append(later, number, 2, {other});
  show_shape(graph);
  show_shape(later);
  cudaGraphExec_t waiting = instantiate(later);
  cudaStream_t one = new_stream(), two = new_stream();
  cudaGraphLaunch(recording, one);
  cudaGraphLaunch(waiting, two);
  SHOW(fetch(number));
  CALL(cudaEventElapsedTime(&time, first, first));
  CALL(cudaGraphExecEventRecordNodeSetEvent(recording, node, second));
  CALL(cudaGraphExecEventWaitNodeSetEvent(waiting, other, second));
  CALL(cudaGraphExecEventWaitNodeSetEvent(recording, node, second));
  cudaGraphLaunch(recording, one);
  cudaGraphLaunch(waiting, two);
  SHOW(fetch(number));
  CALL(cudaEventElapsedTime(&time, first, second));
  SHOW(time > 0);
  CALL(cudaGraphEventRecordNodeSetEvent(node, third));
  CALL(cudaGraphEventRecordNodeGetEvent(node, &read));
  SHOW(read == third);
  CALL(cudaGraphEventWaitNodeSetEvent(other, second));
  CALL(cudaGraphEventWaitNodeGetEvent(other, &read));
  SHOW(read == second);
  CALL(cudaGraphEventWaitNodeGetEvent(node, &read));
  CALL(cudaGraphEventRecordNodeSetEvent(other, third));
}

SWEEP(any_kind) {
  int *number = zeroed();
  static int host = 6, calls;
  Append kernel(number, 1);
  cudaGraphNodeParams all[7] = {{cudaGraphNodeTypeMemset},   {cudaGraphNodeTypeMemcpy},
                                {cudaGraphNodeTypeKernel},   {cudaGraphNodeTypeHost},
                                {cudaGraphNodeTypeEmpty},    {cudaGraphNodeTypeEventRecord},
                                {cudaGraphNodeTypeWaitEvent}};
  all[0].memset = {number, 0, 5, 4, 1, 1};
  all[1].memcpy.copyParams = {nullptr,   {}, {&host, 4, 4, 1}, nullptr, {}, {number, 4, 4, 1},
                              {4, 1, 1}, H2D};
  all[2].kernel = {(void *)append, dim3(1), dim3(1), 0, kernel.arguments, nullptr};
  all[3].host = {[](void *) { calls++; }, nullptr};
  all[5].eventRecord.event = new_event();
  all[6].eventWait.event = new_event();
  cudaGraphNode_t nodes[7];
  graph = new_graph();
  for (int at = 0; at < 7; at++)
    CALL(cudaGraphAddNode(nodes + at, graph, at ? nodes + at - 1 : nullptr, nullptr, at > 0,
                          all + at));
  show_shape(graph);
  cudaGraphExec_t executable = instantiate(graph);
  launch(executable, number);
  SHOW(calls);
  kernel.digit = 2;
  for (int at = 0; at < 7; at++) {
    CALL(cudaGraphNodeSetParams(nodes[at], all + at));
    CALL(cudaGraphExecNodeSetParams(executable, nodes[at], all + at));
  }
  launch(executable, number);
  launch(instantiate(graph), number);
  CALL(cudaGraphNodeSetParams(nodes[0], all + 2));
  CALL(cudaGraphExecNodeSetParams(executable, nodes[0], all + 2));
  CALL(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, nullptr));
  all[4].reserved0[0] = 1;
  CALL(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, all + 4));
  all[4].reserved0[0] = 0, all[4].type = cudaGraphNodeType(15);
  CALL(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, all + 4));
}

__global__ void choose(cudaGraphConditionalHandle handle, unsigned value) {
  cudaGraphSetConditional(handle, value);
}
__global__ void until(cudaGraphConditionalHandle handle, int *number, int limit) {
  cudaGraphSetConditional(handle, *number < limit);
}

cudaGraph_t *bodies;
cudaError_t add_conditional(cudaGraph_t to, cudaGraphConditionalHandle handle, int type,
                            unsigned size, std::vector<cudaGraphNode_t> after = {}) {
  cudaGraphNodeParams p = {cudaGraphNodeTypeConditional};
  p.conditional = {handle, cudaGraphConditionalNodeType(type), size};
  cudaError_t code = cudaGraphAddNode(&node, to, after.data(), nullptr, after.size(), &p);
  bodies = p.conditional.phGraph_out;
  return code;
}

template <class... Types>
cudaGraphNode_t add_kernel(cudaGraph_t to, std::vector<cudaGraphNode_t> after,
                           void (*kernel)(Types...), Types... values) {
  void *arguments[] = {&values...};
  cudaKernelNodeParams p = {(void *)kernel, dim3(1), dim3(1), 0, arguments};
  cudaGraphNode_t added;
  cudaGraphAddKernelNode(&added, to, after.data(), after.size(), &p);
  return added;
}

SWEEP(conditions) {
  int *number = zeroed();
  cudaGraphConditionalHandle handle, inner;
  struct {
    int type;
    unsigned size;
  } kinds[] = {{cudaGraphCondTypeIf, 1}, {cudaGraphCondTypeIf, 2}, {cudaGraphCondTypeSwitch, 3}};
  for (auto kind : kinds)
    for (unsigned value : {0, 1, 2, 3}) {
      graph = new_graph();
      cudaGraphConditionalHandleCreate(&handle, graph);
      CALL(add_conditional(graph, handle, kind.type, kind.size,
                           {add_kernel(graph, {}, choose, handle, value)}));
      for (int at = 0; at < kind.size; at++)
        add_append(bodies[at], number, at + 1);
      add_append(graph, number, 9, {node});
      launch(instantiate(graph), number);
    }
  graph = new_graph();
  CALL(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault));
  CALL(add_conditional(graph, handle, cudaGraphCondTypeWhile, 1));
  show_shape(graph);
  cudaGraph_t loop = bodies[0];
  CALL(cudaGraphConditionalHandleCreate(&inner, loop));
  CALL(add_conditional(
      loop, inner, cudaGraphCondTypeIf, 1,
      {add_kernel(loop, {add_append(loop, number, 1)}, until, inner, number, 100)}));
  add_append(bodies[0], number, 2);
  add_kernel(loop, {node}, until, handle, number, 10000);
  cudaGraphExec_t executable = instantiate(graph);
  launch(executable, number);
  launch(executable, number);
  cudaGraph_t clone;
  instantiate(graph);
  CALL(cudaGraphClone(&clone, graph));
  CALL(cudaGraphAddChildGraphNode(&other, new_graph(), nullptr, 0, graph));
  CALL(cudaGraphDestroy(loop));
  instantiate(loop);
  cudaGraphExecDestroy(executable);
  launch(instantiate(graph), number);
}

SWEEP(bad_conditions) {
  cudaGraphConditionalHandle handle;
  struct {
    int type;
    unsigned size;
  } kinds[] = {{0, 0}, {0, 3}, {1, 2}, {2, 0}, {3, 1}};
  for (auto kind : kinds) {
    graph = new_graph();
    cudaGraphConditionalHandleCreate(&handle, graph);
    CALL(add_conditional(graph, handle, kind.type, kind.size));
  }
  CALL(cudaGraphConditionalHandleCreate(&handle, graph, 0, 2));
  CALL(cudaGraphConditionalHandleCreate(nullptr, graph));
  CALL(cudaGraphConditionalHandleCreate(&handle, nullptr));
  graph = new_graph();
  cudaGraphConditionalHandleCreate(&handle, graph);
  add_empty(graph);
  cudaGraphExec_t executable;
  cudaGraphInstantiateParams parameters = {};
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  SHOW(parameters.result_out);
  CALL(add_conditional(graph, handle, 0, 1));
  cudaGraph_t body = bodies[0];
  CALL(add_conditional(graph, handle, 0, 1));
  cudaHostNodeParams host = {[](void *) {}, nullptr};
  CALL(cudaGraphAddHostNode(&other, body, nullptr, 0, &host));
  CALL(cudaGraphAddEventRecordNode(&other, body, nullptr, 0, new_event()));
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  SHOW(parameters.result_out);
}

// CHECK: kernels: 1 98 1 1 1 1 0 0 1 1 24 1 1 1 1 1 0 0 0 1 0 0 2 0 0 3 1 1 2 1 0
// CHECK-NEXT: kernels: 0 0 0 0 1 0 0 0 0 0 1 0 1 0 0 0 0 256 0 0 1 0 0 0 0 0 1 1 0 0
// CHECK-NEXT: kernels: 0 1 0 1 -2 -2
// CHECK-NEXT: sets: 1 1 1 1 1 1 1 1 1 1 1 0 0 0 0 0 84280582 1aff1269 0 16 1286 2 3 2
// CHECK-NEXT: sets: 0 1 1 0 0 16909060 0 0 9 1 1 0 0 0
// CHECK-NEXT: copies: 1 1 21 1 0 0 1 1 0 0 0 4 1 1 1 0 0 10 0 0 0 12 0 0 13 1 1 0 0 14
// CHECK-NEXT: copies: 1 0 0 0 12 71eaceeb 0 4 8 0 2 2 1 1 21 13 0 0 0 0 12 0 0 0 0 13
// CHECK-NEXT: copies: 0 0 0 15
// CHECK-NEXT: host_functions: 1 1 0 0 0 0 0 1 1 2 0 1 1 1
// CHECK-NEXT: events: 1 0 0 400 1 0 [07,01] [60,01] 0 12 0 0 0 1 1212 0 1 0 0 1 0 0 1
// CHECK-NEXT: events: 1 1
// CHECK-NEXT: any_kind: 0 0 0 0 0 0 0 [2103576,01,12,23,34,45,56] 0 0 61 1 0 0 0 0 0 0
// CHECK-NEXT: any_kind: 0 0 0 0 0 0 0 0 0 62 0 0 62 1 1 1 1 1
// CHECK-NEXT: conditions: 0 0 0 9 0 0 0 19 0 0 0 19 0 0 0 19 0 0 0 29 0 0 0 19 0 0 0 19
// CHECK-NEXT: conditions: 0 0 0 19 0 0 0 19 0 0 0 29 0 0 0 39 0 0 0 9 0 0 [d] 0 0 0 0
// CHECK-NEXT: conditions: 12111 0 12111 801 801 801 1 801 0 0 12111
// CHECK-NEXT: bad_conditions: 1 1 1 1 1 1 1 1 1 5 0 1 0 0 1 3
