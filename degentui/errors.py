class UserError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""


class DamagedProbe(UserError):
    """A chat can go on without it."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
