from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
OutDoubles: TypeAlias = NDArray[np.float64]
DoubleRows: TypeAlias = NDArray[np.float64]
OutDoubleRows: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
OutInts: TypeAlias = NDArray[np.int32]
IntRows: TypeAlias = NDArray[np.int32]
OutIntRows: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
OutLongs: TypeAlias = NDArray[np.int64]
Bytes: TypeAlias = NDArray[np.uint8]
OutBytes: TypeAlias = NDArray[np.uint8]
Words: TypeAlias = NDArray[np.uint32]
OutWords: TypeAlias = NDArray[np.uint32]
Runs: TypeAlias = Any
ManyRuns: TypeAlias = Any
Four: TypeAlias = Any
Eight: TypeAlias = Any
Size: TypeAlias = Any
ClippedPolygon: TypeAlias = Any
