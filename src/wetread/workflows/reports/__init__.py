"""Jobs on report text: label, search and prioritize."""
