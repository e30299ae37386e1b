"""The manual's table of every library theory against the eight axioms."""

import certeq as cq

# Under their default parameters, most theories are just the expected value.
THEORIES = (
    "eu(u=sqrt(x))",
    "rdu(u=sqrt(x), w=p^2)",
    "dual(w=p^2)",
    "cpt",
    "gul(beta=1)",
    "kr(loss_aversion=2)",
    "weighted(weight=1/(1 + x^2))",
    "regret(q=d^3)",
    "rps",
    "swu(w=sqrt(p))",
    "swau(w=sqrt(p))",
    "prt(gamma=0.7)",
    "prospect(w=sqrt(p))",
    "tax(w=p^0.7, delta=-1)",
    "ram(w=p^0.7)",
    "gdu(w=p^2)",
    "salience",
    "magnitude",
)


def entry(cell):
    most = cell.statement.branches
    return {"proved": f"to {most}" if most else "yes", "refuted": "no", "unknown": "?"}[cell.verdict]


def rows():
    for i, theory in enumerate(THEORIES):
        cells = cq.audit(theory)[0].axioms
        if not i:
            yield f"| Theory | {' | '.join(name.replace('_', ' ') for name in cells)} |"
            yield "| --- " * (len(cells) + 1) + "|"
        yield f"| `{theory}` | {' | '.join(map(entry, cells.values()))} |"
