# Cython's pure Python mode as mypy should see it: C types are the Python types that they stand for.
import builtins
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")

bint: TypeAlias = builtins.bool
char: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float
void: TypeAlias = None

p_char: TypeAlias = Any
p_const_char: TypeAlias = Any
p_uchar: TypeAlias = Any
p_const_uchar: TypeAlias = Any
p_int: TypeAlias = Any
p_const_int: TypeAlias = Any
p_uint: TypeAlias = Any
p_const_uint: TypeAlias = Any
p_longlong: TypeAlias = Any
p_ulonglong: TypeAlias = Any
p_double: TypeAlias = Any
p_const_double: TypeAlias = Any
p_void: TypeAlias = Any
p_const_void: TypeAlias = Any
compiled: builtins.bool
NULL: Any
const: Any
pointer: Any

class _NoGil(AbstractContextManager[None, None]):
    def __call__(self, function: _T) -> _T: ...
    def __exit__(self, *details: object) -> None: ...

nogil: _NoGil
gil: _NoGil

def cfunc(function: _T) -> _T: ...
def ccall(function: _T) -> _T: ...
def cclass(cls: _T) -> _T: ...
def final(cls: _T) -> _T: ...
def inline(function: _T) -> _T: ...
def exceptval(value: object = ..., *, check: builtins.bool = ...) -> Callable[[_T], _T]: ...
def boundscheck(enabled: builtins.bool) -> Callable[[_T], _T]: ...
def address(value: object) -> Any: ...
def cast(kind: object, value: object) -> Any: ...
def declare(kind: object, value: object = ..., *, visibility: str = ...) -> Any: ...
def sizeof(kind: object) -> builtins.int: ...
def struct(**fields: object) -> Any: ...
