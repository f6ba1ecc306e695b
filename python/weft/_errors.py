"""What the library's statuses become."""


class Error(Exception):
    """A failure that the library reported."""


class ArgumentError(Error, ValueError):
    """The arguments are wrong, or do not fit each other."""


class SourceError(Error, ValueError):
    """A fault in a formula or in WGSL. It prints with its line and a caret."""

    message: str
    file: str
    line: int
    """From 1."""
    column: int
    """From 1, in characters."""


class UnavailableError(Error):
    """This machine has no such device, driver or compiler."""


class UnsupportedError(Error):
    """Valid work that this device cannot do."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit the memory or the budget."""


class FileError(Error, OSError):
    """A file cannot be read or written, or is malformed."""


class DeviceError(Error):
    """A driver call or a run failed."""


class FallbackWarning(RuntimeWarning):
    """The device "auto" gave up on a GPU, and ran the job on the CPU."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: ArgumentError,  # a fault in text that has no line, such as a name
    3: UnavailableError,
    4: UnsupportedError,
    5: OutOfMemoryError,
    6: FileError,
    7: DeviceError,
}


def decode(text: bytes) -> str:
    """A message may quote a path or a file that is not UTF-8."""
    return text.decode(errors="replace")


def status_error(status: int, message: bytes) -> Error:
    return BY_STATUS.get(status, Error)(decode(message))


def source_error(text: bytes, message: bytes, file: bytes, line: int, column: int) -> SourceError:
    error = SourceError(decode(text).rstrip())
    error.message, error.file = decode(message), decode(file)
    error.line, error.column = line, column
    return error
