from boxscore._util.views cimport ManyRuns, Runs

cdef long long count_crossings(const double* xy, Py_ssize_t corners, long long width, double* bounds) noexcept nogil
cdef int draw_polygon(const double* xy, Py_ssize_t corners, long long height, long long width, Runs runs) except -1 nogil
cdef int check_and_draw(const double* xy, Py_ssize_t corners, long long height, long long width, Runs runs) except -1 nogil
cdef int draw_rectangle(const double* xyxy, long long height, long long width, Runs runs) except -1 nogil
cdef int combine(ManyRuns masks, bint intersect, Runs runs) except -1 nogil
cdef long long area_of(Runs runs) noexcept nogil
cdef void find_bounds(Runs runs, long long height, double* bounds) noexcept nogil
cdef long long shared_area(Runs first, Runs second) noexcept nogil
cdef double shared_box_area(const double* first, const double* second) noexcept nogil
cdef double overlap_of(double shared, double detection, double truth, bint region) noexcept nogil
cdef int subtract(Runs first, Runs second, Runs runs) except -1 nogil
cdef int fill_holes(Runs runs, long long height) except -1 nogil
