// Each loop ends on what it receives. Its wrong guesses take words that the next run of the loop must get.
//! run: feed u8[4000]=below:200 i32=4000 and collect u32[1]=zero
//! cycles: a10gx <= 4600
//! cycles: ecp5-ddr <= 4600
//! report: * loops[line=28].ii = 1
//! run: feed u8[600]=below:3 i32=600 and collect u32[1]=zero
//! run: count_up i32=300 and batches u32[24]=zero i32=24
//! report: * loops[line=58].ii = 1
#pragma OPENCL EXTENSION cl_intel_channels : enable

#define END 255

channel uchar letters;
channel uint2 words __attribute__((depth(4)));
channel uint numbers __attribute__((depth(2)));

__kernel void feed(__global const uchar *restrict in, int n)
{
    for (int i = 0; i <= n; i++)
        write_channel_intel(letters, i < n ? in[i] : END);
}

__attribute__((max_global_work_dim(0), autorun))
__kernel void split(void)
{
    uint hash = 0;
    uchar letter;
    do {
        letter = read_channel_intel(letters);
        hash = (hash << 1 | hash >> 31) ^ letter;
    } while (letter != 0 && letter != END);
    write_channel_intel(words, (uint2)(hash, letter));
}

__kernel void collect(__global uint *restrict out)
{
    uint sum = 0;
    uint2 word;
    do {
        word = read_channel_intel(words);
        sum += word.x;
    } while (word.y != END);
    *out = sum;
}

__kernel void count_up(int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(numbers, i * i);
}

// Takes 1 + 2 + ... + n numbers.
__kernel void batches(__global uint *restrict out, int n)
{
    for (int batch = 0; batch < n; batch++) {
        uint sum = 0;
        int count = 0;
        while (count <= batch) {
            bool is_valid;
            uint number = read_channel_nb_intel(numbers, &is_valid);
            sum += is_valid ? number : 0;
            count += is_valid;
        }
        out[batch] = sum;
    }
}
