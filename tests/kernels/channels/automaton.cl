//! run: evolve u8[3]=below:8 u8=5
//! run: evolve u8[3]=below:8 u8=0
#define SIZE 3
#include "../../../examples/automaton/automaton.cl"
