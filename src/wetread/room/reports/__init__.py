"""Reports in the reading room: taking them in, their labels, review and the worklist."""
