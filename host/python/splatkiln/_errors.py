"""A message names the file or argument, the cause and the way out."""


class Error(Exception):
    """A call that raises leaves no new file, and old ones as they were."""

    code = ""  # such as "bad_input"; docs/messages.md lists them


class ArgumentError(Error, ValueError):
    """A wrong shape, device or value. The message starts with the argument's name."""

    code = "bad_usage"


class InputError(Error):
    """A file is absent or damaged, or a scene has no usable splat."""


class OutputError(Error, OSError):
    """A file cannot be written."""


class LimitError(Error):
    """The work is too large for the voxel format or the memory, or its box misses the scene."""


class DeviceError(Error):
    """A GPU is absent or failed."""


class NotWalkable(Error):
    """From `publish`, which has written the picture and the report that show why."""


class Cancelled(Error):
    """The `cancel` callback returned True."""


class LossWarning(UserWarning):
    """Something of the scene is lost, such as broken splats."""

    code = ""
    count = 1  # of the warnings like it that came together
