# Cython's own declaration lets a failed allocation in `operator[]` abort the process.

cdef extern from "<unordered_map>" namespace "std" nogil:
    cdef cppclass HashMap "std::unordered_map" [Key, Value]:
        Value& entry "operator[]"(const Key&) except +
        void clear()
