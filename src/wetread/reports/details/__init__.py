"""What a report says beyond its findings: kinds of bleed, sides, sizes and follow-up."""
