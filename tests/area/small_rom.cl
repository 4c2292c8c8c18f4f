__constant uint masks[24] = {0x9e3779b9, 0x7f4a7c15, 0xf39cc060, 0x5cedc834, 0x1082276b, 0xf3a27251, 0xf86c6a11, 0xd0c18e95,
                             0x2767f0b1, 0x53d27b7f, 0x0347045b, 0x5bf1827f, 0x01886f09, 0x28403002, 0xc1d64ba4, 0x0f335e36,
                             0xf06ad7ae, 0x9717877e, 0x85839d6e, 0xffbd7dc6, 0x64d325d1, 0xc5371682, 0xcadd0ccc, 0xfdffbbe1};

__kernel void small_rom(__global uint *restrict out, uint key, int n) {
  for (int i = 0; i < n; i++) out[i] = masks[(i & 15) + (key & 7)] ^ key;
}
