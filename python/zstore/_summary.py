"""What a write did."""

import json
from typing import Any


class Summary:
    """What a write did. Its attributes are the keys of the command's JSON, such as `inserted`."""

    commit: int | None
    """The commit that was made. A write of a transaction has it once that has ended."""

    def __init__(self, data: str, text: str) -> None:
        self._set(data, text)

    def _set(self, data: str, text: str) -> None:
        vars(self).update(json.loads(data), _text=text)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this summary has no {name!r}, but {', '.join(self.to_dict())}")

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, by its name."""
        return {name: value for name, value in vars(self).items() if name != "_text"}

    def __repr__(self) -> str:
        return str(self._text)
