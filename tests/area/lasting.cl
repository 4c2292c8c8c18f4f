channel int totals __attribute__((io("totals")));
global int last __attribute__((register));
global int seen[64] __attribute__((memory("BLOCK_RAM"), numbanks(2))) = {1, 2, 3};

kernel void lasting(int x) {
    last = (last + x) >> 1;
    write_channel_intel(totals, seen[x & 63] += last);
}
