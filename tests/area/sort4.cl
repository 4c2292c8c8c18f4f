#define ORDER(a, b) { short low = min(a, b); b = max(a, b); a = low; }

__kernel void sort4(__global const short4 *restrict in, __global short4 *restrict out, int n) {
  for (int i = 0; i < n; i++) {
    short4 v = in[i];
    ORDER(v.x, v.y) ORDER(v.z, v.w) ORDER(v.x, v.z) ORDER(v.y, v.w) ORDER(v.y, v.z)
    out[i] = v;
  }
}
