//! run: feed i16[4000]=within:300 i16[4000]=within:300 i32=50 i32=20 and drain i32[320]=zero i32=20
//! cycles: a10gx <= 1500
#include "../../../examples/systolic/systolic.cl"
