# Array types of the kernels. `Out` marks what a kernel may write to.

from libcpp.pair cimport pair
from libcpp.vector cimport vector

ctypedef const double[::1] Doubles
ctypedef double[::1] OutDoubles
ctypedef const double[:, ::1] DoubleRows
ctypedef double[:, ::1] OutDoubleRows
ctypedef const int[::1] Ints
ctypedef int[::1] OutInts
ctypedef const int[:, ::1] IntRows
ctypedef int[:, ::1] OutIntRows
ctypedef const long long[::1] Longs
ctypedef long long[::1] OutLongs
ctypedef const unsigned char[::1] Bytes
ctypedef unsigned char[::1] OutBytes
ctypedef const unsigned int[::1] Words
ctypedef unsigned int[::1] OutWords

# A mask as the ends of its runs (see _runs.py), and several of them.
ctypedef vector[unsigned int]* Runs
ctypedef vector[vector[unsigned int]]* ManyRuns

# Height and width.
ctypedef pair[long long, long long] Size

# Arrays on the stack.
ctypedef double[4] Four
ctypedef double[8] Eight
# x, y of a quadrilateral after four cuts, each of which at most doubles its corners.
ctypedef double[128] ClippedPolygon
