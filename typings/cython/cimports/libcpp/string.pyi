from typing import Any, TypeAlias

string: TypeAlias = Any
