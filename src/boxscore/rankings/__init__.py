"""Plain ranked lists: search results, or the scores of a classifier."""
