// What the sweeps of graphs share.
#pragma once
#include "sweep.cuh"

// The digits of the result give the order in which the kernels ran.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

struct Append {
  int *number, digit;
  void *arguments[2] = {&number, &digit};
  cudaKernelNodeParams parameters = {(void *)append, dim3(1), dim3(1), 0, arguments, nullptr};
  Append(int *number, int digit) : number(number), digit(digit) {}
};

inline cudaGraph_t new_graph() {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  return graph;
}

inline cudaGraphNode_t add_append(cudaGraph_t graph, int *number, int digit,
                                  std::vector<cudaGraphNode_t> after = {}) {
  cudaGraphNode_t node = nullptr;
  Append kernel(number, digit);
  cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel.parameters);
  return node;
}

inline cudaGraphNode_t add_empty(cudaGraph_t graph, std::vector<cudaGraphNode_t> after = {}) {
  cudaGraphNode_t node = nullptr;
  cudaGraphAddEmptyNode(&node, graph, after.data(), after.size());
  return node;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t executable = nullptr;
  CALL(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

// Shows what a launch leaves in a number that was zero.
inline void launch(cudaGraphExec_t executable, int *number) {
  cudaMemset(number, 0, sizeof *number);
  CALL(cudaGraphLaunch(executable, 0));
  SHOW(fetch(number));
}

// The type of each node, and then each edge as two digits.
inline void show_shape(cudaGraph_t graph) {
  cudaGraphNode_t nodes[32], from[32], to[32];
  size_t count = 32, edges = 32;
  if (cudaGraphGetNodes(graph, nodes, &count) ||
      cudaGraphGetEdges(graph, from, to, nullptr, &edges))
    return show("shape", "none");
  char text[160] = "[", *end = text + 1;
  auto index = [&](cudaGraphNode_t node) {
    int at = 0;
    while (at < count && nodes[at] != node)
      at++;
    return at;
  };
  for (size_t at = 0; at < count; at++) {
    cudaGraphNodeType type;
    cudaGraphNodeGetType(nodes[at], &type);
    end += sprintf(end, "%x", type);
  }
  for (size_t at = 0; at < edges; at++)
    end += sprintf(end, ",%x%x", index(from[at]), index(to[at]));
  strcpy(end, "]");
  show("shape", text);
}
