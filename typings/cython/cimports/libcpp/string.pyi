from typing import Any, TypeAlias

string: TypeAlias = Any

def to_string(value: int) -> string: ...
