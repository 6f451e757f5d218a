"""The errors whose messages are written for users, and are shown without a traceback."""


class SggError(Exception):
    """A problem that the message explains in full."""


class InputError(SggError, ValueError):
    """An image, file or request that cannot be used. Other inputs are not affected."""


class ConfigError(SggError, ValueError):
    """A setting that does not exist, or a value that it cannot take."""


class ModelError(SggError, RuntimeError):
    """A model that cannot be loaded, or whose output breaks the model protocol."""


class DeviceLostError(SggError, RuntimeError):
    """The GPU is unusable until the process restarts."""
