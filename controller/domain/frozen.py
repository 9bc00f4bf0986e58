"""The base of the records that we store: frozen, and changed only by copying."""

from typing import Self

from pydantic import BaseModel


class Changeable(BaseModel, frozen=True):
    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)
