from typing import Any

def PyMemoryView_FromMemory(start: Any, size: int, flags: int) -> memoryview: ...  # noqa: N802
