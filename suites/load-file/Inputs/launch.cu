__global__ void addTo(int *out, int n) { *out += n; }
int launch(int *out, int n) {
  addTo<<<1, 1>>>(out, n);
  return fetch(out);
}
