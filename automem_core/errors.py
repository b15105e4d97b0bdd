"""Every failure that is reported to a person. Each message names its cause, and each class its HTTP status."""

import traceback


class AutomemError(Exception):
    status = 500


class BadInput(AutomemError):
    status = 400


class Unauthorized(AutomemError):
    status = 401


class Forbidden(AutomemError):
    status = 403


class NotFound(AutomemError):
    """Also stands for whatever lies in another space or above the caller's clearance."""

    status = 404


class Misconfigured(AutomemError):
    """The settings or the stored data need an operator. Trying again will not help."""


class Unavailable(AutomemError):
    """Something that is depended on cannot be reached or is busy. Trying again may help."""

    status = 503


class GraphUnavailable(Unavailable):
    pass


class IndexUnavailable(Unavailable):
    pass


class SpaceLocked(GraphUnavailable, IndexUnavailable):
    """A long or frozen write keeps the index from following a space. The space can still be read."""


class ModelUnavailable(Unavailable):
    pass


def explained(error: Exception) -> str:
    """For a log, which DELETE cannot reach. Any message but our own could quote a memory or a key."""
    if isinstance(error, AutomemError):
        return str(error)
    places = [f"{frame.filename}:{frame.lineno}" for frame in reversed(traceback.extract_tb(error.__traceback__))]
    return f"Unexpected {type(error).__name__}, at {', from '.join(places[:4])}."
