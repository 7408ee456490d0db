from typing import Any, TypeAlias

Array: TypeAlias = Any
Document: TypeAlias = Any
Elements: TypeAlias = Any
Flag: TypeAlias = Any
Location: TypeAlias = Any
Member: TypeAlias = Any
Members: TypeAlias = Any
Object: TypeAlias = Any
Parser: TypeAlias = Any
Text: TypeAlias = Any
Type: TypeAlias = Any
Value: TypeAlias = Any
SIMDJSON_PADDING: int
ARRAY: int
OBJECT: int
NUMBER: int
