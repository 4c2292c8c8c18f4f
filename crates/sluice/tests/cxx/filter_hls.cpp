#include <HLS/hls.h>

component int filter(float sample, ihc::stream_out<float> &averages, ihc::mm_host<int> &steps) {
    hls_register static float last;
    static hls_memory_impl("BLOCK_RAM") hls_numbanks(2) int seen[64];
    static int step hls_init_on_reset = 3;
    last = 0.5f * last + 0.5f * sample;
    averages.write(last);
    int count = seen[int(sample)] += step;
    step = steps[1];
    return count;
}

int main() {
    ihc::stream_out<float> averages;
    int values[] = {0, 5};
    ihc::mm_host<int> steps(values, sizeof values);
    for (float sample : {8, 4, 8, 1}) {
        int count = filter(sample, averages, steps);
        printf("%g %d\n", averages.read(), count);
    }
}
