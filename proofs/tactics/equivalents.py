"""Goals about certainty equivalents: that there is exactly one, and on which side of an amount it lies."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import permutations, product

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, If, Less, Relation
from certeq.numeric.analysis.roots import Root, simplest
from certeq.proofs.sampling.ranges import bounds, zeros
from certeq.proofs.sampling.samples import is_concrete, samples
from certeq.proofs.search import Search, first
from certeq.proofs.tactics.arithmetic import by_z3
from certeq.proofs.tactics.moments import averaged, laws
from certeq.proofs.tactics.numbers import covering, outermost
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.tactics.trends import monotone
from certeq.proofs.trusted.evaluation import solved
from certeq.proofs.trusted.kernel import Goal, Proof, Prover
from certeq.proofs.trusted.rules.draws import Draws, as_numbers, either_side, finite, fresh, straddling
from certeq.proofs.trusted.rules.equivalents import across, name_root, one_root
from certeq.proofs.trusted.rules.logic import branch, cases, cut, rewrite
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Equivalent, Exists, Expectation, expectations


def equivalents(goal: Goal, search: Search) -> Proof | None:
    claim = goal.claim
    if not goal.has(Expectation, AppliedUndef):  # the premises are real claims, which samples keep in check
        search = search.at(max(search.effort, 1))
    if isinstance(claim, Exists):
        if not isinstance(root := claim.args[0], Equivalent):
            return None
        if (fact := _unsigned_mean(goal, root)) is not None and (proof := search.apply(cut, goal, fact)):
            return proof
        return _existence(_unburdened(goal), root, search)
    if not goal.has(Equivalent) or outermost(claim, Exists):
        return None
    atoms = [atom for part in (claim, *goal.facts) for atom in outermost(part, Relation)]
    if not (roots := [root for atom in atoms for root in outermost(atom, Equivalent)]):
        within = (root for root in sp.ordered(claim.atoms(Equivalent)) if Exists(root) in goal.facts)
        return first(search.apply(name_root, goal, root) for root in within)
    if search.effort < 2 and isinstance(claim, Relation) and seems_false(goal, claim):
        return None
    if not claim.has(Equivalent) and (proof := search.quick.prove(_unburdened(goal))):
        return proof
    search.trying("the sign of the margin on either side of the equivalent")
    root = min(roots, key=lambda root: not zeros(root.body, root.variable))  # one in closed form comes first
    if Exists(root) not in goal.facts:
        return search.apply(cut, goal, Exists(root), by=[lambda g: _guarded(g, search), search.prove])
    if (fact := _unsigned_mean(goal, root)) is not None and (proof := search.apply(cut, goal, fact)):
        return proof
    if proof := _by_sign(goal, root, search) or _apart(goal, search):
        return proof
    amounts = dict.fromkeys(side for atom in atoms if root in atom.args for side in atom.args if side != root)
    by = [search.prove, search.prove, lambda premise: _rising(premise, search)]
    several = sum(isinstance(fact, Exists) for fact in goal.facts) > 1
    if several and root in claim.atoms(Equivalent) and (proof := _in_closed_form(goal, root, search, by)):
        return proof
    if zeros(root.body, root.variable) and (proof := search.apply(name_root, goal, root)):
        return proof
    crossed = (
        search.apply(across, goal, root, amount, by=by) for amount in amounts if not amount.has(Equivalent)
    )
    return first(crossed) or _solved(goal, root, search) or search.apply(name_root, goal, root)


def _apart(goal: Goal, search: Search) -> Proof | None:
    """To order two equivalents that are numbers, put a fraction between them."""
    claim = goal.claim
    if not isinstance(claim, Less | AtMost) or not all(isinstance(side, Equivalent) for side in claim.args):
        return None
    if not all(Exists(side) in goal.facts for side in claim.args):
        return None
    for (_, low), (high, _) in product(*map(_numeric_bracket, claim.args)):
        if low < high:
            middle = sp.Rational(simplest(Fraction(low.p, low.q), Fraction(high.p, high.q)))
            lemmas = Less(claim.lhs, middle), Less(middle, claim.rhs)
            names: dict[Expr, sp.Symbol] = {}
            for side in claim.args:
                names[side] = fresh(goal, f"m{len(names) + 1}", names.values())
            chained = partial(_by_order, names=names, lemmas=lemmas, search=search)
            return search.apply(cut, goal, *lemmas, by=[search.prove, search.prove, chained])
    return None


def _by_order(
    goal: Goal, names: dict[Expr, sp.Symbol], lemmas: Sequence[Boolean], search: Search
) -> Proof | None:
    return search.apply(as_numbers, goal, names, list(lemmas))


def _in_closed_form(goal: Goal, root: Expr, search: Search, by: list[Prover]) -> Proof | None:
    """To compare the equivalents of two finite lotteries, put in the formula of each."""
    if goal.has(AppliedUndef) or not isinstance(goal.claim, Relation):
        return None
    if not all(_closed_forms(goal, each)[0] for each in goal.claim.atoms(Equivalent)):
        return None
    where = samples(goal.asking(sp.true))

    def equation(premise: Goal) -> Proof | None:
        return search.apply(across, _unburdened(premise), root, premise.claim.rhs, by=by)

    closed, forked = _closed_forms(goal, root)
    for value in closed:
        margin = substitute(root.body, {root.variable: value})
        sampled = where and not goal.has(Expectation) and all(p.sign(margin) == 0 for p in where[:6])
        if sampled or (goal.has(Expectation) and closed == [value] and not forked):
            return search.apply(rewrite, goal, root, value, by=[equation, search.prove, search.prove])
    return None


def _closed_forms(goal: Goal, root: Expr) -> tuple[list[Expr], bool]:
    """The zeros of the margin's branches, and whether it has several branches."""
    signs, body = signs_from(goal.facts), root.body
    while known := {f: truth for f in outermost(body, If) if (truth := signs.holds(f.args[0])) is not None}:
        body = substitute(body, {fork: fork.args[1 if truth else 2] for fork, truth in known.items()})
    branches = [body]
    for margin in branches:
        for fork in outermost(margin, If)[:1] if len(branches) < 16 else ():
            branches += [substitute(margin, {fork: value}) for value in fork.args[1:]]
    closed = (z for margin in branches if not outermost(margin, If) for z in zeros(margin, root.variable))
    closed = (_expanded_logs(z) if z.has(Expectation) else z for z in closed)
    return list(dict.fromkeys([*closed, *_of_two_logs(body, root.variable)])), len(branches) > 1


def _of_two_logs(margin: Expr, c: Expr) -> list[Expr]:
    """The zero of k log(a - c) + k log(b - c) + rest, as a buyer with a log utility has for a coin."""
    rest, logs = margin.as_independent(c, as_Add=True)
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(logs)]
    if len(terms) != 2 or terms[0][0] != terms[1][0] or not all(isinstance(t, sp.log) for _, t in terms):
        return []
    a, b = (call.args[0] + c for _, call in terms)
    if a.has(c) or b.has(c):
        return []
    return [(a + b - sp.sqrt(sp.expand((a - b) ** 2 + 4 * sp.exp(-rest / terms[0][0])))) / 2]


def _expanded_logs(term: Expr) -> Expr:
    """Under an exponential utility, the wealth then cancels. A mean stays as the facts have it."""
    names = {mean: sp.Dummy() for mean in outermost(term, Expectation)}
    named = term.xreplace(names).replace(sp.log, lambda argument: sp.log(sp.expand(argument, log=False)))
    return named.xreplace({name: mean for mean, name in names.items()})


def _unsigned_mean(goal: Goal, root: Expr) -> Boolean | None:
    """That a mean of exponentials is positive, if no fact says so yet. A closed form takes its log."""
    means = (mean for mean in expectations(root.body) if root.variable not in mean.free_symbols)
    facts = (Less(0, mean) for mean in means if isinstance(mean.body, sp.exp))
    return next((fact for fact in facts if fact not in goal.facts and fact != goal.claim), None)


def _unburdened(goal: Goal) -> Goal:
    """Without the facts on equivalents that are not in the claim: the search would turn back to them."""
    own = goal.claim.atoms(Equivalent) - set(goal.claim.args if isinstance(goal.claim, Exists) else ())
    return goal.keeping(lambda fact: fact.atoms(Equivalent) <= own)


def _guarded(goal: Goal, search: Search) -> Proof | None:
    """That an equivalent exists, from a fact that says so under a condition."""
    about = goal.keeping(lambda fact: fact.has(goal.claim) or not fact.has(Equivalent, Expectation))
    return by_z3(about, search, laws=False) or search.prove(goal)


def _solved(goal: Goal, root: Expr, search: Search) -> Proof | None:
    """Where the equivalent is not alone on one side, first compare it with the value that would tie."""
    claim, c = goal.claim, sp.Dummy()
    if not isinstance(claim, Relation) or root in claim.args:
        return None
    ties = zeros(substitute(claim.lhs - claim.rhs, {root: c}), c)
    lemmas = (claim.func(*pair) for tie in ties[:1] for pair in ((root, tie), (tie, root)))
    return first(
        search.apply(cut, goal, lemma, by=[search.prove, lambda g: search.apply(name_root, g, root)])
        for lemma in lemmas
    )


def _existence(goal: Goal, root: Expr, search: Search) -> Proof | None:
    search.trying("the intermediate value theorem")
    signs = signs_from(goal.facts)
    for fork in outermost(root.body, If):
        for atom in outermost(fork.args[0], Relation):
            undecided = root.variable not in atom.free_symbols and signs.holds(atom) is None
            if undecided and not first(search.quick.prove(goal.asking(side)) for side in (atom, ~atom)):
                return search.apply(cases, goal, atom)
    if proof := _by_sign(goal, root, search):
        return proof
    if proof := first(_between(goal, root, low, high, search) for low, high in _brackets(goal, root)):
        return proof
    for a, b in permutations(root.outer, 2):
        if signs.holds(AtMost(a, b)) is None and not signs.holds(AtMost(b, a)):
            return search.apply(cases, goal, AtMost(a, b))
    for mean in expectations(root.body):
        if not mean.free_symbols & {root.variable} and mean.has(AppliedUndef) and len(laws(mean)) == 1:
            low, high = straddling(goal, mean)[0].made.values()
            between = partial(_between, root=root, low=low, high=high, search=search)
            return search.apply(either_side, goal, mean, by=[search.prove, between])
    return None


def _by_sign(goal: Goal, root: Expr, search: Search) -> Proof | None:
    """A margin may have a branch for a sure 0. Set that apart, by a mean that is never negative."""
    plain = _unburdened(goal.asking(sp.true))
    for mean in _in_tests(root):
        undecided = signs_from(goal.facts).holds(positive := Less(0, mean)) is None
        if undecided and not search.quick.prove(plain.asking(positive)):
            return search.quick.prove(plain.asking(AtMost(0, mean))) and search.apply(cases, goal, positive)
    return None


def _in_tests(root: Expr) -> list[Expr]:
    """The expectations that choose a branch of the margin."""
    means = (mean for fork in outermost(root.body, If) for mean in outermost(fork.args[0], Expectation))
    return [mean for mean in means if root.variable not in mean.free_symbols]


def _brackets(goal: Goal, root: Expr) -> Iterator[tuple[Expr, Expr]]:
    """A root in closed form; then the payoffs' bounds, their mean and 0, in any order that may hold."""
    signs = signs_from(goal.facts)
    if any(signs.holds(AtMost(mean, 0)) for mean in _in_tests(root)):
        yield sp.S.Zero, sp.S.Zero
    closed, forked = _closed_forms(goal, root)
    yield from ((z, z) for z in closed if not forked)
    yield from _numeric_bracket(root)
    ends, draws = list(root.outer), Draws(goal)
    for law in dict.fromkeys(law for mean in expectations(root.body) for law in laws(mean)):
        x = draws.of(law)
        ends += [bound.at for side in bounds(draws.asking(sp.true).facts, x) for bound in side]
        if finite(mean := averaged(law, [law])) in goal.facts:
            ends.append(mean)
    ends = list(dict.fromkeys(ends))
    for low, high in permutations(ends, 2):
        extreme = all(signs.holds(AtMost(low, x) & AtMost(x, high)) for x in root.outer)
        if extreme and not signs.holds(Less(high, low)):
            yield low, high
    yield from ((z, z) for z in dict.fromkeys([*closed, *ends]) if forked or z not in closed)


def _numeric_bracket(root: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Around a root that holds no symbol. The payoffs' bounds may lie outside the domain, as for a price."""
    if (
        not root.free_symbols
        and all(map(is_concrete, root.inner))
        and isinstance(found := solved(root), Root)
    ):
        room = (abs(found.low) + 1) / 1000
        low, high = simplest(found.low - room, found.low), simplest(found.high, found.high + room)
        yield sp.Rational(low), sp.Rational(high)


def _between(goal: Goal, root: Expr, low: Expr, high: Expr, search: Search) -> Proof | None:
    def attempt(rising: bool) -> Proof | None:
        last = (lambda premise: _rising(premise, search)) if rising else search.prove
        others = [search.prove] * (2 if low == high else 5)
        return search.apply(one_root, goal, low, high, rising, by=[*others, last])

    return attempt(rising=True) or attempt(rising=False)


def _rising(goal: Goal, search: Search) -> Proof | None:
    """M(a) < M(b), where a < b is the last fact. A sum may rise term by term, which is easier to show."""
    order, goal = goal.facts[-1], _unburdened(goal)
    if proof := covering(goal, search):
        return proof

    def by_terms(goal: Goal) -> Proof | None:
        if fork := next((f for f in outermost(goal.claim, If) if f in goal.claim.args), None):
            return _by_branches(goal, fork, search, by_terms)
        a, b = order.args
        terms = [term for term in sp.Add.make_args(goal.claim.lhs) if a in term.free_symbols]
        pairs = [(term, term.xreplace({a: b})) for term in terms]
        if not (pairs and goal.claim.lhs.is_Add) or (
            goal.claim.has(If) and not all(high in goal.claim.rhs.args for _, high in pairs)
        ):
            return None
        utility = len(pairs) == 1 and is_concrete(terms[0])  # a real claim, which samples keep in check
        prove = search.at(max(search.effort, int(utility))).prove
        proofs: list[Proof] = []
        for pair in sorted(pairs, key=lambda pair: (pair[0].has(Expectation), sp.count_ops(pair[0]))):
            weak = any(isinstance(proof.goal.claim, Less) for proof in proofs)
            relations = (Less, AtMost)[weak : len(pairs)]
            if not (proof := first(prove(goal.asking(r(*pair))) for r in relations)):
                return None
            proofs.append(proof)
        lemmas = [proof.goal.claim for proof in proofs]
        names: dict[Expr, sp.Symbol] = {}
        for term in (term for pair in pairs for term in pair):
            names[term] = fresh(goal, f"m{len(names) + 1}", names.values())
        by = [
            *(lambda _, p=proof: p for proof in proofs),
            lambda g: search.apply(as_numbers, g, names, lemmas),
        ]
        return search.apply(cut, goal, *lemmas, by=by)

    rises = isinstance(goal.claim, Less) and (monotone(goal, order, search) or by_terms(goal))
    proof = rises or search.prove(goal)
    if proof:
        search.proofs[goal] = proof
    return proof


def _by_branches(goal: Goal, fork: Expr, search: Search, then: Prover) -> Proof | None:
    """Take the branch that applies, or else each in turn."""

    def prove(premise: Goal) -> Proof | None:
        return (isinstance(premise.claim, Less) and then(premise)) or search.prove(premise)

    def taking(premise: Goal, which: bool) -> Proof | None:
        return search.apply(branch, premise, fork, which, by=[search.quick.prove, search.prove, prove])

    both = [partial(taking, which=which) for which in (True, False)]
    return both[1](goal) or both[0](goal) or search.apply(cases, goal, fork.args[0], by=both)
