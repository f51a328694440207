"""The errors that users are meant to read."""


class SkyLabelerError(Exception):
    """A problem that the user can mend. The message names the cause and the remedy."""


class Cancelled(Exception):
    """Raised inside long work, by its progress callback, once the user has asked it to stop."""
