// Thousands of accesses at constant places, beside a few in loops. Only those that share a byte count as pairs.
//! boards: de5net
//! run: moves u32[2]=zero u32=6

typedef struct { uint key; ushort low; uchar tag[2]; } Record;

__kernel void moves(__global uint *out, uint hash)
{
    Record t[64];
    uint sum = 0;
    for (int k = 0; k < 64; k++) t[k] = (Record){k * 5, k, {1, 2}};
    #pragma unroll
    for (int i = 0; i < 6; i++) {
        #pragma unroll
        for (int k = 63; k > 0; k--) t[k] = t[k - 1];
        t[0].key = 1;
        sum += t[2 + 4 * i].tag[0];
    }
    for (int k = 0; k < 64; k++) hash = hash * 3 + t[k].key;
    out[0] = sum;
    out[1] = hash;
}
