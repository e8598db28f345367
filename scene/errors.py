"""The error that any bad scene raises."""


class SceneError(Exception):
    """A scene cannot be used. The message is one line that names the cause."""
