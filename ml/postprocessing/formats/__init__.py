"""Format detection, for a model that `recognize_standard_format` does not decide."""


class UnsupportedModelError(ValueError):
    """A model cannot be decoded. `suggestions` names post-processors to try, most likely first."""

    def __init__(self, message: str, *suggestions: str) -> None:
        super().__init__(message)
        self.suggestions = suggestions
