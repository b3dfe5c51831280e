"""What the anatomy networks learn from."""
