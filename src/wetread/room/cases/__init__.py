"""MRI cases in the reading room: their files, rankings, corrections and comparisons."""
