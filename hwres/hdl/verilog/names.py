"""The identifiers of a module."""

import re
from collections import Counter

from amaranth.hdl import Signal

from hwres.hdl.keywords import RESERVED_WORDS


class Names:
    """Gives each signal and memory the name it asks for or, if that is taken, that name with a number."""

    def __init__(self, module: str) -> None:
        self._taken = {module, *RESERVED_WORDS}
        self._clashes: Counter[str] = Counter()
        self._given: dict[int, str] = {}
        self.signed: set[str] = set()

    def give(self, thing: object, wish: str) -> None:
        if id(thing) not in self._given:
            self._given[id(thing)] = self.fresh(wish)
            if isinstance(thing, Signal) and thing.shape().signed:
                self.signed.add(self.of(thing))

    def of(self, thing: object) -> str:
        return self._given[id(thing)]

    def fresh(self, wish: str) -> str:
        name = stem = re.sub(r"[\W_]+", "_", wish, flags=re.ASCII).strip("_") or "unnamed"
        while name in self._taken:
            self._clashes[stem] += 1
            name = f"{stem}_{self._clashes[stem] + 1}"
        self._taken.add(name)
        return name
