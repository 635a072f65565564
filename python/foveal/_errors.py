"""One exception for each status of the C library."""


class Error(Exception):
    """The base of foveal's exceptions. Its text says what failed, why, and what to do."""


class ArgumentError(Error, ValueError):
    """The call itself is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """Host or GPU memory, or the context's budget, ran out."""


class FileError(Error, OSError):
    """A file could not be read, written or downloaded."""


class FormatError(Error, ValueError):
    """A file is damaged, or is not what it should be."""


class UnsupportedError(Error):
    """The request is valid, but foveal cannot or may not do it."""


class LimitError(Error, ValueError):
    """Something is past one of foveal's limits."""


class DeviceError(Error, RuntimeError):
    """The GPU or its driver is missing or has failed."""


class PrecisionError(Error, OverflowError):
    """A value did not fit float16: use float32."""


class CancelledError(Error):
    """The job was cancelled."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: FileError,
    4: FormatError,
    5: UnsupportedError,
    6: LimitError,
    7: DeviceError,
    8: PrecisionError,
    9: CancelledError,
}


def file_error(path: object, cause: OSError, remedy: str = "Check the path.") -> FileError:
    return FileError(f"{path}: {cause.strerror or cause}. {remedy}")
