"""`wetread changes`: the job, its result and the slices of its page."""
