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


class Ambiguous(InputError):
    """A file can be read in more than one way. Setting the key at `place` to one of `choices` says which.

    The browser asks this as a question. `choices` gives each value's meaning in words.
    """

    def __init__(self, message: str, place: str, choices: dict[str, str]) -> None:
        super().__init__(message, place)
        self.choices = choices
