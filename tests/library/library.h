typedef struct { uint low, high; } Pair;

uint reverse(uint word);
Pair scale(Pair pair, uchar2 factors);
