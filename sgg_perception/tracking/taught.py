"""Objects that the user has named."""


class TaughtObjects:
    def __init__(self, path: str) -> None:
        self._path = path

    def labels(self) -> dict[str, int]:
        """Each taught label, with its number of examples."""
        return {}

    def forget(self, label: str) -> None:
        """Drop a label. Raises `InputError` if it was never taught, or the file is damaged."""
        raise NotImplementedError
