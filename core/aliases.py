"""Names for values that take too many forms for a type. Each is checked where it is read."""

from typing import Any, TypeAlias

TheoryLike: TypeAlias = Any  # text such as "rps(u=sqrt(x))", a theory, its class, or a fit
LotteryLike: TypeAlias = Any  # text such as "(200, 1/2; 0)", a sure amount, pairs, a dict, or a lottery
NumberLike: TypeAlias = Any  # text such as "1/3", a Python number, or a SymPy one
ClaimLike: TypeAlias = Any  # text, or a SymPy condition
TableLike: TypeAlias = Any  # a file's path, a DataFrame, or what `table` gives
Axes: TypeAlias = Any  # Matplotlib's, which is imported only to draw
JsonObject = dict[str, Any]
Record = dict[str, Any]  # one row of a table of results, by its columns
