DBL_MIN: float
