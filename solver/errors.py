"""The errors that are meant to be read by a user."""


class InputError(ValueError):
    """Something a user supplied cannot be used. The message names the cause and the fix.

    `place` is the dotted key of the campaign file that is at fault, such as "data.labels", where one is known.
    Forms use it to show the message beside the right field.
    """

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message
