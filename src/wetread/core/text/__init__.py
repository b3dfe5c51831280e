"""Text as people and systems write it: markup, the parts of a report, dates, ages, numbers."""
