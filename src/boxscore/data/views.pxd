# Array types of the kernels. `Out` marks what a kernel may write to.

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
