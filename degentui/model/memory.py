"""Giving memory back to the system as weights are packed. On Linux, where a job's memory is capped."""

import ctypes
import mmap
from collections.abc import Iterable
from pathlib import Path

from torch import Tensor

MAPS = Path("/proc/self/maps")


def release(weights: Iterable[Tensor]) -> None:
    """Their file stays mapped while any of its tensors lives. Whoever reads one again gets it from there."""
    if not MAPS.exists():
        return
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # packing leaves holes in the heap, which glibc would keep
        libc.malloc_trim(0)
    rows = [line.split() for line in MAPS.read_bytes().splitlines()]
    files = [[int(end, 16) for end in row[0].split(b"-")] for row in rows if row[4] != b"0"]  # by inode
    for weight in weights:
        start, end = weight.data_ptr(), weight.data_ptr() + weight.nbytes
        first_page = start + -start % mmap.PAGESIZE
        size = end - end % mmap.PAGESIZE - first_page
        if size > 0 and any(low <= start and end <= high for low, high in files):
            libc.madvise(ctypes.c_void_p(first_page), ctypes.c_size_t(size), mmap.MADV_DONTNEED)
