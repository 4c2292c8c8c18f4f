channel float averages __attribute__((depth(4)));

global float last __attribute__((register));
global int seen[64] __attribute__((memory("BLOCK_RAM"), numbanks(2)));
global int stride = 3;

kernel void filter(float sample) {
    last = 0.5f * last + 0.5f * sample;
    write_channel_intel(averages, last);
}

kernel void drain(float sample) {
    printf("%g %d\n", read_channel_intel(averages), seen[(int)sample] += stride);
    stride = 5;
}
