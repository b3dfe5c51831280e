"""The parts, versions and addenda of one report."""
