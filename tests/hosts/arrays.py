"""A pyopencl host. Its second run takes each program from pyopencl's cache of binaries."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from numpy.typing import NDArray

SOURCE = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    values: NDArray[np.float32] = np.arange(1000, dtype=np.float32)
    array = cl_array.to_device(queue, values)
    cl.Program(context, SOURCE).build().scale(queue, values.shape, None, array.data, np.float32(3))
    np.testing.assert_array_equal((array + array).get(), 6 * values)
    np.testing.assert_array_equal(cl_array.sum(array).get(), 3 * values.sum())


if __name__ == "__main__":
    main()
