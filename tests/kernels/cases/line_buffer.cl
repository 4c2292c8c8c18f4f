// A 3x3 box sum uses two line buffers, narrow loop counters and a loop nested under a condition.
// Right outcome: the row and column loops run as one pipeline at II 1 with no arbitration:
// 64 * 48 cycles plus a fixed latency when memory keeps up, and 62 * 46 outputs.

#define W 64
#define H 48

__kernel void box_sum(__global const uchar *restrict src, __global ushort *restrict dst)
{
    uchar one_up[W];
    uchar two_up[W];
    ushort columns[3] = {0, 0, 0};

    for (uchar y = 0; y < H; y++) {
        for (uchar x = 0; x < W; x++) {
            uchar here = src[y * W + x];
            uchar mid = y >= 1 ? one_up[x] : 0;
            uchar top = y >= 2 ? two_up[x] : 0;
            two_up[x] = mid;
            one_up[x] = here;

            columns[0] = columns[1];
            columns[1] = columns[2];
            columns[2] = top + mid + here;

            if (y >= 2 && x >= 2) {
                ushort sum = 0;
                #pragma unroll
                for (uchar k = 0; k < 3; k++)
                    sum += columns[k];
                dst[(y - 2) * (W - 2) + (x - 2)] = sum;
            }
        }
    }
}

//! run: box_sum u8[3072]=bits u16[2852]=zero
//! cycles: a10gx <= 3500
//! report: * loops[line=15].ii = 1
//! report: * loops[line=14].ii = 1
