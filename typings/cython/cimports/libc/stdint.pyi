from typing import TypeAlias

int64_t: TypeAlias = int
