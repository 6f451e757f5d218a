"""How a setting is declared."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

_Group = TypeVar("_Group", bound="Settings")


class Settings(BaseModel):
    """A group of settings. Groups are immutable, and refuse names that they do not declare."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=(), defer_build=True
    )

    def only(self, group: type[_Group]) -> _Group:
        """The settings of one group. They stay equal while only other groups change."""
        return group.model_construct(**{name: getattr(self, name) for name in group.model_fields})


def setting(default: Any, description: str, *, live: bool = False, **bounds: Any) -> Any:
    """Declare a setting. A `live` one can change while the node runs; `bounds` are pydantic's."""
    return Field(default, description=description, json_schema_extra={"live": live}, **bounds)
