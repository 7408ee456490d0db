"""Tables with named columns, through PyArrow: CSV, JSON Lines, Parquet and data frames."""
