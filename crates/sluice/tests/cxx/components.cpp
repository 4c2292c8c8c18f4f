// Pointers, a delay line, templates, tasks, packets, queued calls and a reset.
#include <HLS/ac_int.h>
#include <HLS/hls.h>

component int accumulate(ac_int<12> input, bool clears) {
    static int total = 100;
    return total = (clears ? 0 : total) + input;
}

component int count(int at) {
    static int on_reset[64] = {5, 6};
    static int on_powerup[64] hls_init_on_powerup = {50, 60};
    return ++on_reset[at] + ++on_powerup[at];
}

component int delay(int x) {
    static int line[300];
#pragma unroll
    for (int i = 299; i > 0; i--) line[i] = line[i - 1];
    line[0] = x;
    return line[299] + line[1];
}

component bool has_word(ihc::stream_in<int> &words) {
    bool found;
    words.tryRead(found);
    return found;
}

template <int Factor> component void scale(const int *from, int *to, hls_stable_argument int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] * Factor;
}

ihc::stream<int, ihc::buffer<4>> squares;
void square(int n) {
    for (int i = 1; i <= n; i++) squares.write(i * i);
}

using Packets = ihc::stream_out<short, ihc::usesPackets<true>>;
component void packet(ihc::stream_in<int, ihc::readyLatency<2>> &sizes, Packets &out) {
    int n = sizes.read();
    ihc::launch<square>(n);
    for (int i = 0; i < n; i++) out.write(squares.read(), i == 0, i == n - 1);
    ihc::collect<square>();
}

int main() {
    int totals[3];
    for (int call = 0; call < 3; call++) ihc_hls_enqueue(&totals[call], &accumulate, call - 7, call == 2);
    ihc_hls_component_run_all(accumulate);
    printf("%d %d %d\n", totals[0], totals[1], totals[2]);

    int values[] = {1, 2, 3, 4};
    scale<2>(values, values + 1, 3);
    scale<10>(values, values, 1);
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);

    ihc::stream_in<int, ihc::readyLatency<2>> sizes;
    Packets out;
    sizes.write(3);
    packet(sizes, out);
    for (bool sop, eop = false; !eop;) {
        int value = out.read(sop, eop);
        printf("%d%s", value, eop ? "\n" : sop ? "< " : " ");
    }

    int delayed[302];
    for (int call = 0; call < 302; call++) ihc_hls_enqueue(&delayed[call], &delay, call + 1);
    ihc_hls_component_run_all(delay);
    ihc::stream_in<int> words;
    words.write(1);
    printf("%d %d %d\n", delayed[298], delayed[301], has_word(words));

    printf("%d ", count(1));
    int was_reset = ihc_hls_sim_reset();
    printf("%d %d %d\n", was_reset, count(1), accumulate(0, false));
}
