// The structure of graphs: nodes, edges, clones, instances and user objects.
#include "Inputs/graph.cuh"

#include <atomic>
#include <chrono>
#include <thread>

SWEEP(edges) {
  int *number = zeroed();
  cudaGraph_t graph;
  CALL(cudaGraphCreate(&graph, 1));
  CALL(cudaGraphCreate(nullptr, 0));
  CALL(cudaGraphCreate(&graph, 0));
  launch(instantiate(graph), number);
  cudaGraphNode_t a = add_append(graph, number, 1), b = add_append(graph, number, 2),
                  c = add_append(graph, number, 3), foreign = add_empty(new_graph()), node,
                  none = nullptr, twice[] = {a, a};
  CALL(cudaGraphAddEmptyNode(nullptr, graph, nullptr, 0));
  CALL(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
  CALL(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  CALL(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  CALL(cudaGraphAddEmptyNode(&node, graph, &none, 1));
  CALL(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  show_shape(graph);
  CALL(cudaGraphAddDependencies(graph, &c, &a, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &b, &c, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &b, &a, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &c, &a, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &a, &a, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &a, &foreign, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
  CALL(cudaGraphAddDependencies(graph, nullptr, &a, nullptr, 1));
  show_shape(graph);
  launch(instantiate(graph), number);
  cudaGraphNode_t list[4], to[4];
  for (size_t room : {0, 1, 4}) {
    size_t count;
#define LIST(...)                                                                                  \
  (count = room, list[3] = a, CALL(__VA_ARGS__), SHOW(count),                                      \
   SHOW(list[0] == a   ? 1                                                                         \
        : list[0] == b ? 2                                                                         \
        : list[0] == c ? 3                                                                         \
                       : 0),                                                                       \
   SHOW(list[3] == nullptr), list[0] = nullptr)
    list[0] = nullptr;
    LIST(cudaGraphGetNodes(graph, list, &count));
    LIST(cudaGraphGetRootNodes(graph, list, &count));
    LIST(cudaGraphGetEdges(graph, list, to, nullptr, &count));
    LIST(cudaGraphNodeGetDependencies(a, list, nullptr, &count));
    LIST(cudaGraphNodeGetDependentNodes(b, list, nullptr, &count));
  }
  size_t count = 9;
  CALL(cudaGraphGetNodes(graph, nullptr, &count));
  SHOW(count);
  CALL(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  SHOW(count);
  CALL(cudaGraphGetEdges(graph, list, nullptr, nullptr, &count));
  CALL(cudaGraphGetNodes(graph, list, nullptr));
  CALL(cudaGraphGetNodes(nullptr, list, &count));
  CALL(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  instantiate(graph);
  cudaGraphExec_t executable;
  cudaGraphInstantiateParams parameters = {};
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  SHOW(parameters.result_out);
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
  CALL(cudaGraphRemoveDependencies(graph, nullptr, nullptr, nullptr, 0));
  CALL(cudaGraphDestroyNode(c));
  CALL(cudaGraphDestroyNode(nullptr));
  show_shape(graph);
  launch(instantiate(graph), number);
  cudaGraphNodeType type;
  CALL(cudaGraphNodeGetType(nullptr, &type));
  CALL(cudaGraphNodeGetType(a, nullptr));
}

SWEEP(edge_data) {
  int *number = zeroed();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t a = add_append(graph, number, 1), b = add_append(graph, number, 2),
                  empty = add_empty(graph), from, to;
  for (cudaGraphEdgeData data : {cudaGraphEdgeData{1, 0, 1},
                                 {2, 0, 1},
                                 {2, 0, 0},
                                 {0, 0, 1},
                                 {1, 0, 0},
                                 {3, 0, 1},
                                 {0, 1, 0},
                                 {0, 0, 2}}) {
    CALL(cudaGraphAddDependencies(graph, &a, &empty, &data, 1));
    cudaGraphRemoveDependencies(graph, &a, &empty, &data, 1);
    cudaGetLastError();
    CALL(cudaGraphAddDependencies(graph, &a, &b, &data, 1));
    size_t count = 1;
    cudaGraphEdgeData read = {};
    CALL(cudaGraphGetEdges(graph, &from, &to, nullptr, &count));
    count = 1;
    CALL(cudaGraphGetEdges(graph, &from, &to, &read, &count));
    SHOW(read.from_port * 10 + read.type);
    CALL(cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    CALL(cudaGraphRemoveDependencies(graph, &a, &b, &data, 1));
  }
}

SWEEP(instances) {
  int *number = zeroed();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t a = add_append(graph, number, 1), empty = add_empty(graph, {a}),
                  b = add_append(graph, number, 2, {empty});
  cudaGraphExec_t executable;
  for (unsigned set : {1, 2, 8, 9, 5, 16}) {
    unsigned long long flags = 99;
    executable = nullptr;
    CALL(cudaGraphInstantiateWithFlags(&executable, graph, set));
    CALL(cudaGraphExecGetFlags(executable, &flags));
    SHOW(flags);
  }
  cudaGraphInstantiateParams parameters = {cudaGraphInstantiateFlagUpload, new_stream(), a,
                                           cudaGraphInstantiateError};
  unsigned long long flags;
  CALL(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  SHOW(parameters.result_out);
  SHOW(parameters.errNode_out == nullptr);
  cudaGraphExecGetFlags(executable, &flags);
  SHOW(flags);
  CALL(cudaGraphInstantiateWithParams(&executable, graph, nullptr));
  CALL(cudaGraphInstantiate(nullptr, graph));
  instantiate(nullptr);
  executable = instantiate(graph);
  CALL(cudaGraphUpload(executable, 0));
  CALL(cudaGraphUpload(nullptr, 0));
  CALL(cudaGraphLaunch(nullptr, 0));
  CALL(cudaGraphExecDestroy(nullptr));
  CALL(cudaGraphDestroy(nullptr));
  unsigned enabled = 9;
  cudaGraphNode_t late = add_append(graph, number, 3, {b});
  CALL(cudaGraphNodeGetEnabled(executable, a, &enabled));
  SHOW(enabled);
  CALL(cudaGraphNodeSetEnabled(executable, a, 0));
  cudaGraphNodeGetEnabled(executable, a, &enabled);
  SHOW(enabled);
  launch(executable, number);
  CALL(cudaGraphNodeSetEnabled(executable, a, 5));
  cudaGraphNodeGetEnabled(executable, a, &enabled);
  SHOW(enabled);
  for (cudaGraphNode_t node : {empty, late}) {
    CALL(cudaGraphNodeSetEnabled(executable, node, 0));
    CALL(cudaGraphNodeGetEnabled(executable, node, &enabled));
  }
  CALL(cudaGraphDestroy(graph));
  launch(executable, number);
  cudaGraphLaunch(executable, 0);
  CALL(cudaGraphExecDestroy(executable));
  SHOW(fetch(number));
}

SWEEP(clones) {
  int *number = zeroed();
  cudaGraph_t graph = new_graph(), clone, second;
  cudaGraphNode_t a = add_append(graph, number, 1), b = add_append(graph, number, 2, {a}),
                  found = nullptr, again;
  CALL(cudaGraphClone(&clone, graph));
  CALL(cudaGraphClone(nullptr, graph));
  CALL(cudaGraphClone(&second, nullptr));
  show_shape(clone);
  CALL(cudaGraphNodeFindInClone(&found, b, clone));
  SHOW(found == b);
  CALL(cudaGraphNodeFindInClone(&again, b, graph));
  CALL(cudaGraphNodeFindInClone(&again, add_append(graph, number, 3, {b}), clone));
  CALL(cudaGraphNodeFindInClone(nullptr, b, clone));
  Append seven(number, 7);
  cudaGraphKernelNodeSetParams(found, &seven.parameters);
  launch(instantiate(graph), number);
  launch(instantiate(clone), number);
  cudaGraphClone(&second, clone);
  CALL(cudaGraphNodeFindInClone(&again, b, second));
  CALL(cudaGraphNodeFindInClone(&again, found, second));
}

SWEEP(children) {
  int *number = zeroed();
  cudaGraph_t graph = new_graph(), child = new_graph(), inner, longer = new_graph(),
              other = new_graph();
  cudaGraphNode_t own = add_append(child, number, 2), first = add_append(graph, number, 1), node,
                  embedded;
  CALL(cudaGraphAddChildGraphNode(&node, graph, &first, 1, child));
  CALL(cudaGraphAddChildGraphNode(&embedded, graph, nullptr, 0, nullptr));
  add_append(graph, number, 3, {node});
  add_append(child, number, 9, {own});
  show_shape(graph);
  CALL(cudaGraphChildGraphNodeGetGraph(node, &inner));
  SHOW(inner == child);
  show_shape(inner);
  CALL(cudaGraphChildGraphNodeGetGraph(first, &child));
  CALL(cudaGraphDestroy(inner));
  cudaGraphExec_t executable = instantiate(graph);
  launch(executable, number);
  size_t count = 1;
  cudaGraphGetNodes(inner, &embedded, &count);
  Append four(number, 4);
  CALL(cudaGraphExecKernelNodeSetParams(executable, embedded, &four.parameters));
  launch(executable, number);
  add_append(other, number, 5);
  CALL(cudaGraphExecChildGraphNodeSetParams(executable, node, other));
  launch(executable, number);
  add_append(longer, number, 6, {add_append(longer, number, 7)});
  CALL(cudaGraphExecChildGraphNodeSetParams(executable, node, longer));
  CALL(cudaGraphExecChildGraphNodeSetParams(executable, first, other));
  add_append(inner, number, 8, {embedded});
  launch(instantiate(graph), number);
  cudaGraphNodeParams moved = {cudaGraphNodeTypeGraph};
  moved.graph = {longer, cudaGraphChildGraphOwnershipMove};
  graph = new_graph();
  CALL(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &moved));
  cudaGraphChildGraphNodeGetGraph(node, &inner);
  SHOW(inner == longer);
  CALL(cudaGraphDestroy(longer));
  launch(instantiate(graph), number);
}

void update(cudaGraphExec_t executable, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo info = {};
  CALL(cudaGraphExecUpdate(executable, graph, &info));
  SHOW(info.result);
  SHOW(info.errorNode != nullptr);
  SHOW(info.errorFromNode != nullptr);
}

__global__ void subtract(int *number, int digit) { *number -= digit; }

SWEEP(updates) {
  int *number = zeroed(64), host = 0;
  cudaStream_t stream = new_stream();
  auto capture = [&](auto work) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(stream, &graph);
    return graph;
  };
  auto chain = [&](int digit, int count) {
    return capture([&] {
      while (count--)
        append<<<1, 1, 0, stream>>>(number, digit++);
    });
  };
  cudaGraphExec_t executable = instantiate(chain(1, 2));
  update(executable, chain(3, 2));
  launch(executable, number);
  update(executable, chain(5, 3));
  update(executable, chain(5, 1));
  launch(executable, number);
  cudaGraph_t apart = new_graph(), backwards = new_graph();
  add_append(apart, number, 1);
  add_append(apart, number, 2);
  update(executable, apart);
  cudaGraphNode_t a = add_append(backwards, number, 1), b = add_append(backwards, number, 2);
  cudaGraphAddDependencies(backwards, &b, &a, nullptr, 1);
  update(executable, backwards);
  launch(executable, number);
  update(executable, capture([&] {
           append<<<1, 1, 0, stream>>>(number, 1);
           cudaMemsetAsync(number, 0, 4, stream);
         }));
  update(executable, capture([&] {
           append<<<1, 1, 0, stream>>>(number, 1);
           subtract<<<1, 1, 0, stream>>>(number, 5);
         }));
  launch(executable, number);
  CALL(cudaGraphExecUpdate(executable, chain(1, 2), nullptr));
  update(executable, nullptr);
  update(nullptr, apart);
  executable = instantiate(capture([&] { cudaMemsetAsync(number, 1, 2, stream); }));
  update(executable, capture([&] { cudaMemsetAsync(number, 2, 3, stream); }));
  launch(executable, number);
  update(executable, capture([&] { cudaMemset2DAsync(number, 16, 2, 2, 2, stream); }));
  executable = instantiate(capture([&] { cudaMemcpyAsync(number, number + 8, 4, D2D, stream); }));
  update(executable, capture([&] { cudaMemcpyAsync(number + 1, number + 9, 8, D2D, stream); }));
  update(executable, capture([&] { cudaMemcpyAsync(number, &host, 4, H2D, stream); }));
  update(executable,
         capture([&] { cudaMemcpy2DAsync(number, 16, number + 16, 16, 4, 2, D2D, stream); }));
}

// A destructor runs on a thread of the driver's, some time later.
int destroyed(std::atomic<int> &count, int expected) {
  for (int tries = 0; tries < (expected ? 2000 : 20) && !count; tries++)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return count.exchange(0);
}

SWEEP(user_objects) {
  static std::atomic<int> count;
  cudaHostFn_t destroy = [](void *count) { ++*(std::atomic<int> *)count; };
  cudaUserObject_t object;
  CALL(cudaUserObjectCreate(&object, &count, destroy, 1, 0));
  CALL(cudaUserObjectCreate(&object, &count, destroy, 0, 1));
  CALL(cudaUserObjectCreate(&object, &count, nullptr, 1, 1));
  CALL(cudaUserObjectCreate(nullptr, &count, destroy, 1, 1));
  CALL(cudaUserObjectCreate(&object, &count, destroy, 1u << 31, 1));
  CALL(cudaUserObjectCreate(&object, &count, destroy, 2, 1));
  CALL(cudaUserObjectRetain(object, 0));
  CALL(cudaUserObjectRetain(object, 2));
  CALL(cudaUserObjectRelease(object, 0));
  CALL(cudaUserObjectRetain(nullptr, 1));
  CALL(cudaUserObjectRelease(object, 3));
  SHOW(destroyed(count, 0));
  CALL(cudaUserObjectRelease(object, 1));
  SHOW(destroyed(count, 1));
  cudaGraph_t graph = new_graph(), clone;
  add_empty(graph);
  cudaUserObjectCreate(&object, &count, destroy, 1, 1);
  CALL(cudaGraphRetainUserObject(graph, object, 0, 0));
  CALL(cudaGraphRetainUserObject(graph, object, 1, 2));
  CALL(cudaGraphRetainUserObject(graph, object, 2, 0));
  CALL(cudaGraphReleaseUserObject(graph, object, 2));
  SHOW(destroyed(count, 0));
  CALL(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  cudaGraphClone(&clone, graph);
  cudaGraphExec_t executable = instantiate(graph);
  cudaGraphDestroy(graph);
  SHOW(destroyed(count, 0));
  cudaGraphDestroy(clone);
  SHOW(destroyed(count, 0));
  cudaGraphExecDestroy(executable);
  cudaDeviceSynchronize();
  SHOW(destroyed(count, 1));
}

// CHECK: edges: 1 1 0 0 0 0 1 1 1 1 1 1 [000] 0 0 0 1 1 1 0 1 [000,12,10,20] 0 0
// CHECK-NEXT: edges: 231 1 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 0 1 1 0 0 1 2 0 0 1
// CHECK-NEXT: edges: 2 0 0 1 3 0 0 1 3 0 0 3 1 1 0 1 2 1 0 3 2 1 0 2 3 1 0 2 3 1 0 3
// CHECK-NEXT: edges: 0 3 1 1 1 0 1 1 2 0 1 0 0 1 [00,10] 0 0 21 1 1
// CHECK-NEXT: edge_data: 1 0 402 0 11 0 1 1 0 402 0 21 0 1 0 0 402 0 20 0 1 1 1 0 0 0
// CHECK-NEXT: edge_data: 1 1 1 1 0 0 0 1 1 1 1 0 0 0 1 1 1 1 0 0 0 1 1 1 1 0 0 0 1 1
// CHECK-NEXT: instances: 0 0 1 1 1 99 0 0 0 0 0 1 1 1 99 1 1 99 0 0 1 0 1 1 1 0 0 1 1
// CHECK-NEXT: instances: 1 1 0 1 0 0 0 2 0 1 1 1 1 1 0 0 12 0 1212
// CHECK-NEXT: clones: 0 1 1 [00,01] 0 0 1 1 1 0 0 123 0 0 17 1 0
// CHECK-NEXT: children: 0 1 [040,01,12] 0 0 [0] 1 1 0 0 123 0 0 143 0 0 153 910 1 0 0
// CHECK-NEXT: children: 1283 0 1 1 0 0 76
// CHECK-NEXT: updates: 0 0 0 0 0 0 34 910 2 0 0 910 2 0 0 0 34 910 2 1 0 0 0 0 0 0 21
// CHECK-NEXT: updates: 910 3 1 0 0 0 0 0 0 -4 0 1 0 0 0 1 0 0 0 0 0 0 0 0 0 131586 910
// CHECK-NEXT: updates: 5 1 0 0 0 0 0 0 910 5 1 0 910 5 1 0
// CHECK-NEXT: user_objects: 1 1 1 1 0 0 1 0 1 1 0 0 0 1 1 1 0 0 0 0 0 0 0 1
