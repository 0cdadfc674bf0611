"""Keeping large steps within bounds. Small ones pay nothing for it."""

LARGE_BYTES = 256 << 20
"""From this much data on, a step is worth a limit and a clean-up."""


def release_memory() -> None:
    """Hand freed memory back. Arrow's allocator and the C library's would each keep theirs from the other."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
