from boxscore._util.views cimport Runs

cdef int read_string(const unsigned char* text, Py_ssize_t length, long long pixels, Runs runs) except -1 nogil
cdef int read_counts(const unsigned int* counts, Py_ssize_t length, long long pixels, Runs runs) except -1 nogil
cdef int settle_flips(Runs runs, Runs column_ends, long long pixels) except -1 nogil
cdef int read_by_columns(const unsigned char* mask, long long pixels, Runs runs) except -1 nogil
cdef int read_by_rows(const unsigned char* mask, long long height, long long width, Runs runs) except -1 nogil
cdef bytes to_string(Runs runs)
