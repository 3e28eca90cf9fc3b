"""What the judges share."""


class JudgeError(Exception):
    """No verdict can be given: bad input, a failed set-up or a tool that will not start."""
