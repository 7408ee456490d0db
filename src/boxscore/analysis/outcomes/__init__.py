"""What became of each detection, object and image: as columns, and as the tables that users get."""
