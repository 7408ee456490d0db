from libcpp.string cimport string
from libcpp.vector cimport vector

cdef int KEY, NUMBER, BOX, MASK, POSITIONS

# How much of each of a column's streams one mask takes.
cdef struct MaskRow:
    int height
    int width
    int characters
    int runs
    int points
    int rings

# One field of the records. Its kind says which of the streams it uses.
cdef struct Column:
    int kind
    bint required
    # Records up to the last that had the field. The walks call `pad` when they find it behind.
    size_t rows
    bint padded
    vector[double] numbers
    vector[long long] integers
    vector[int] lengths
    string characters
    vector[MaskRow] masks
    vector[unsigned int] runs

ctypedef Column* ColumnAt

cdef class RecordBuffer:
    cdef readonly object fields
    cdef readonly size_t rows
    # Whether the records are known to hold nothing but the fields.
    cdef readonly bint exhaustive
    cdef vector[Column] columns
    cdef int clear(self) except -1

cdef int pad(ColumnAt column, size_t rows) except -1 nogil
cdef int end_list(ColumnAt column, int count) except -1 nogil
cdef int put_text_key(ColumnAt column, const char* text, size_t length) except -1 nogil
cdef int start_mask(ColumnAt column) except -1 nogil
cdef int end_ring(ColumnAt column, int count) except -1 nogil
cdef int put_mask_string(ColumnAt column, const char* text, size_t length) except -1 nogil
cdef int take_run_lengths(ColumnAt column, int count) except -1 nogil
cdef int take_mask_size(ColumnAt column, int count) except -1 nogil
