"""The errors that users can cause and put right."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the cause and the remedy.

    A remedy that names options of the command line is given apart, as `by_option`, so that the
    reading room can put its own in that place.
    """

    def __init__(self, message: str = "", by_option: str = "") -> None:
        super().__init__(f"{message} {by_option}" if by_option else message)
        self.message, self.by_option = message, by_option

    def without_options(self, remedy: str = "") -> str:
        """The message, with this remedy in place of one that names options."""
        return f"{self.message} {remedy}" if self.by_option and remedy else self.message


class UnusableScanError(InputError):
    """A readable image in which the deep gray nuclei cannot be trusted."""

    remedy = "Give a brain MRI that shows all the deep gray, with each scan named as its sequence."


class OtherHeadError(UnusableScanError):
    """A scan whose anatomy is not that of the study's other scans."""

    remedy = "Give one patient's scans."


class MisorientedScanError(UnusableScanError):
    """A scan whose header lays the head as no patient lies, so that its sides are unknown."""

    remedy = "Convert it from DICOM again."


class MirroredScanError(UnusableScanError):
    """Two scans of one head disagree on its sides, and nothing says which of them is right."""

    remedy = "Convert both from DICOM again."
