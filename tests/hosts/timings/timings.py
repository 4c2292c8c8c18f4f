"""Times pyopencl, in milliseconds of processor time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

SOURCE = "kernel void bump(global int *x) { x[get_global_id(0)] += 1; }"
LARGE = 1 << 20


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{name}: {(time.process_time() - start) * 1e3:.0f}")


def main() -> None:
    data: NDArray[np.int32] = np.zeros(16 << 20, dtype=np.int32)
    with timed("Start-up, to the end of a launch"):
        context = cl.create_some_context(interactive=False)
        queue = cl.CommandQueue(context)
        bump = cl.Program(context, SOURCE).build().bump
        buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, data.nbytes)
        bump(queue, (1,), None, buffer).wait()
    with timed("Transfer of 64 MB, there and back"):
        cl.enqueue_copy(queue, buffer, data)
        cl.enqueue_copy(queue, data, buffer)
    with timed("Transfers of 4 bytes, 1,000"):
        for _ in range(1000):
            cl.enqueue_copy(queue, data[:1], buffer)
    with timed("Launches of one item, 1,000"):
        for _ in range(1000):
            bump(queue, (1,), None, buffer).wait()
    with timed("Launch of 1,048,576 items"):
        bump(queue, (LARGE,), None, buffer).wait()
    cl.enqueue_copy(queue, data[:LARGE], buffer)
    np.testing.assert_array_equal(data[[0, LARGE - 1]], [1001, 1])


if __name__ == "__main__":
    main()
