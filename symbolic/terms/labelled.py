"""An operand that is no formula, such as a theory."""

import sympy as sp


class Labelled(sp.Atom):
    """Saved data can name one that a claim holds, by its label, but cannot build one."""

    label: str

    def _hashable_content(self) -> tuple[str]:
        return (self.label,)

    def _sympystr(self, _: object) -> str:
        return self.label
