// Variables that keep their values between launches: in registers, in banks, merged, and shared by work-items.
//! not portable: program-scope variables
//! run: advance i32[12]=zero 0 3 2 then advance @out 4 3 3 then advance @out 8 70 0
//! result: out = 9,14,7,1,12,20,8,2,12,0,7,1
//! run: tickets i32[8]=zero global=4 group=2 then tickets @out global=8 group=4
//! result: out = 104,105,106,107,108,109,110,111
//! report: * memories[name=total].implementation = registers
//! report: * memories[name=seen].implementation = block_ram
//! report: * memories[name=seen].banks = 2
global int total = 7, ticket = 100;
global int seen[96] __attribute__((memory("BLOCK_RAM"), numbanks(2))) = {1, 2, 3, 11};
global short low[80] __attribute__((merge("pair", "width"))) = {[3] = 6, [70] = 6};
global short high[80] __attribute__((merge("pair", "width")));

kernel void advance(global int *out, int row, int at, int n) {
    for (int i = 0; i < n; i++) {
        total++;
        seen[at] += i + 1;
    }
    out[row] = total;
    out[row + 1] = seen[at];
    out[row + 2] = ++low[at];
    out[row + 3] = ++high[at];
}

kernel void tickets(global int *out) { out[get_global_id(0)] = atomic_inc(&ticket); }
