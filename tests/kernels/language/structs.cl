// The buffers start as random bits, so a store that touched padding would show.
//! run: update u8[3600]=bits i32=20 i32=15 u32=7
//! run: by_value i32=3,4,5 i32[40]=zero
//! run: helpers i32[64]=bits i32[64]=zero

typedef struct { char tag; int weight; short count; } Item;
typedef struct { int scale; int offsets[2]; } Setting;
typedef struct { int low, high; } Pair;

__kernel void update(__global Item *items, int rows, int columns, uint divisor)
{
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < columns; c++) {
            __global Item *item = items + r * columns + c;
            if (item->tag > 40)
                item->weight = (uint)item->weight / divisor;
            else if (item->tag < -40)
                item->count = item->weight % (c + 2);
            else
                item->tag++;
        }
}

__kernel void by_value(Setting setting, __global int *out)
{
    for (int i = 0; i < 40; i++)
        out[i] = i * setting.scale + setting.offsets[i & 1];
}

Pair ordered(int a, int b)
{
    Pair pair = {min(a, b), max(a, b)};
    return pair;
}

void sort(int *values, int n)
{
    for (int pass = 1; pass < n; pass++)
        for (int *at = values; at < values + n - pass; at++) {
            Pair pair = ordered(at[0], at[1]);
            at[0] = pair.low;
            at[1] = pair.high;
        }
}

__kernel void helpers(__global const int *in, __global int *out)
{
    int first[16], second[16];
    for (int block = 0; block < 4; block++) {
        int *values = in[block] & 1 ? first : second;
        for (int i = 0; i < 16; i++)
            values[i] = in[16 * block + i];
        sort(values, 16);
        for (int i = 0; i < 16; i++)
            out[16 * block + i] = values[i];
    }
}
