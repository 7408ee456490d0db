"""What kinds of mistakes a detector makes, where, and what they cost."""
