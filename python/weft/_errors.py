"""What the library's statuses become."""


class Error(Exception):
    """A failure that the library reported. If it has a place in source text, it prints with that
    line and a caret, and has these attributes."""

    message: str | None = None
    file: str | None = None
    line: int | None = None
    """From 1."""
    column: int | None = None
    """From 1, in characters."""


class ArgumentError(Error, ValueError):
    """The arguments are wrong, or do not fit each other."""


class SourceError(Error, ValueError):
    """A fault in a formula or in WGSL."""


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


class TimeLimitError(Error, TimeoutError):
    """A kernel was stopped by its device's timeout."""


class MismatchError(Error, AssertionError):
    """Kernel.check() found a difference."""


class FallbackWarning(RuntimeWarning):
    """The device "auto" gave up on a GPU, and ran the job on the CPU."""


SOURCE_STATUS = 2
BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    SOURCE_STATUS: ArgumentError,  # a fault in text that has no line, such as a name
    3: UnavailableError,
    4: UnsupportedError,
    5: OutOfMemoryError,
    6: FileError,
    7: DeviceError,
    9: TimeLimitError,
}


def decode(text: bytes) -> str:
    """A message may quote a path or a file that is not UTF-8."""
    return text.decode(errors="replace")


def status_error(status: int, message: bytes) -> Error:
    return BY_STATUS.get(status, Error)(decode(message))


def source_error(
    status: int, text: bytes, message: bytes, file: bytes, line: int, column: int
) -> Error:
    kind = SourceError if status == SOURCE_STATUS else BY_STATUS.get(status, Error)
    error = kind(decode(text).rstrip())
    error.message, error.file = decode(message), decode(file)
    error.line, error.column = line, column
    return error
