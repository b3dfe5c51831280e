"""The path under which the guide to reports imports `load_labeler`."""

from wetread.workflows.reports.labeler import load_labeler

__all__ = ["load_labeler"]
