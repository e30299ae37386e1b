"""The library's theories, written a second time in mpmath from their definitions.

A lottery is a list of (payoff, probability) in fractions. Each function gives a margin of two lotteries.
"""

from fractions import Fraction as F
from itertools import accumulate, combinations

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60


def real(number):
    number = F(number)
    return mp.mpf(number.numerator) / number.denominator


def sign(margin):
    return 0 if abs(margin) < 1e-45 else 1 if margin > 0 else -1


def draw(random, low, high, most=4):
    """A lottery whose payoffs often repeat, and often are an end of the range or 0."""
    cuts = sorted(random.sample(range(1, 20), random.randrange(most)))
    pool = [low, high, max(low, min(0, high)), *(F(random.randint(4 * low, 4 * high), 4) for _ in range(4))]
    return [(F(random.choice(pool)), F(b - a, 20)) for a, b in zip([0, *cuts], [*cuts, 20], strict=True)]


def mean(f, lottery):
    return sum(real(p) * f(real(x)) for x, p in lottery)


def same(x):
    return x


def weighting(w):
    return lambda p: real(p) if p in (0, 1) else w(real(p))


def powered(g):
    return weighting(lambda p: p ** real(g))


def tk(g):
    g = real(g)
    return weighting(lambda p: p**g / (p**g + (1 - p) ** g) ** (1 / g))


def prelec(a, b=1):
    return weighting(lambda p: mp.exp(-real(b) * (-mp.log(p)) ** real(a)))


def loss_averse(x):
    return x ** real("0.88") if x >= 0 else -real("2.25") * (-x) ** real("0.88")


def valued(value):
    return lambda a, b: value(sorted(a, reverse=True)) - value(sorted(b, reverse=True))


def _ranked(u, w, branches):
    reached = [0, *accumulate(p for _, p in branches)]
    return sum((w(reached[i + 1]) - w(reached[i])) * u(real(x)) for i, (x, _) in enumerate(branches))


def _average(u, weights, branches):
    return sum(w * u(real(x)) for w, (x, _) in zip(weights, branches, strict=True)) / sum(weights)


def eu(u):
    return valued(lambda each: mean(u, each))


def rdu(u, w):
    return valued(lambda each: _ranked(u, w, each))


def cpt(u=loss_averse, w=None, w_loss=None):
    w, w_loss = w or tk("0.61"), w_loss or w or tk("0.69")

    def value(branches):
        gains, losses = [b for b in branches if b[0] >= 0], [b for b in branches if b[0] < 0]
        return _ranked(u, w, gains) + _ranked(u, w_loss, losses[::-1])

    return valued(value)


def swu(u, w):
    return valued(lambda each: sum(w(p) * u(real(x)) for x, p in each))


def swau(u, w):
    return valued(lambda each: _average(u, [w(p) for _, p in each], each))


def prt(u, gamma):
    gamma = real(gamma)
    return valued(lambda each: gamma * mean(u, each) + (1 - gamma) * _average(u, [1] * len(each), each))


def _mirrored(value):
    def of_any(branches):
        if branches[0][0] <= 0 and branches[-1][0] < 0:
            return -value(sorted(((-x, p) for x, p in branches), reverse=True))
        return value(branches)

    return valued(of_any)


def ram(u, w):
    return _mirrored(lambda each: _average(u, [i * w(p) for i, (_, p) in enumerate(each, 1)], each))


def tax(u, w, delta):
    def value(branches):
        weights = [w(p) for _, p in branches]
        for i, j in combinations(range(len(branches)), 2):
            moved = real(delta) * w(branches[i if F(delta) < 0 else j][1]) / (len(branches) + 1)
            weights[i] += moved
            weights[j] -= moved
        return _average(u, weights, branches)

    return _mirrored(value)


def gdu(u, w):
    def value(branches):
        *rest, (x, p) = branches
        better = w(1 - p) * value([(y, q / (1 - p)) for y, q in rest]) if rest else 0
        return better + (1 - w(1 - p)) * u(real(x))

    return valued(value)


def weighted(u, weight):
    return valued(lambda each: mean(lambda x: weight(x) * u(x), each) / mean(weight, each))


def regret(u, q):
    return lambda a, b: mean(lambda x: mean(lambda y: q(u(x) - u(y)), b), a)


def gul(u, beta):
    """By bisection."""

    def value(each):
        low, high = (extreme(u(real(x)) for x, _ in each) for extreme in (min, max))
        for _ in range(190):
            v = (low + high) / 2
            above = mean(lambda x, v=v: u(x) - real(beta) * max(v - u(x), 0), each) > v
            low, high = (v, high) if above else (low, v)
        return low

    return valued(value)


def kr(u, loss_aversion, eta=1):
    def felt(z):
        return z if z >= 0 else real(loss_aversion) * z

    return valued(
        lambda each: mean(lambda x: u(x) + real(eta) * mean(lambda r: felt(u(x) - u(r)), each), each)
    )


def prospect(u, w):
    """NaN for more than two payoffs besides 0."""

    def value(each):
        chances = {x: sum(p for y, p in each if y == x) for x, _ in each if x}
        if len(chances) == 2 and sum(chances.values()) == 1 and min(chances) * max(chances) > 0:
            y, x = sorted(chances, key=abs)
            return u(real(y)) + w(chances[x]) * (u(real(x)) - u(real(y)))
        return sum(w(p) * u(real(x)) for x, p in chances.items()) if len(chances) <= 2 else mp.nan

    return valued(value)


def salient(u, delta, theta, states):
    """The margin, from each state's two payoffs and its probability."""
    levels = [abs(x - y) / (abs(x) + abs(y) + F(theta)) for x, y, _ in states]
    ranks = [len({other for other in levels if other > level}) for level in levels]
    weights = [real(p * F(delta) ** k) for (_, _, p), k in zip(states, ranks, strict=True)]
    gains = [u(real(x)) - u(real(y)) for x, y, _ in states]
    return sum(w * gain for w, gain in zip(weights, gains, strict=True)) / sum(weights)


def salience(u, delta, theta):
    return lambda a, b: salient(u, delta, theta, [(x, y, p * q) for x, p in a for y, q in b])


def rps(phi=same):
    def leaving(played, other):
        own, rival = mean(same, played), phi(mean(same, other))
        return mean(lambda x: rival / (rival + phi(own + x)), played)

    return lambda a, b: leaving(b, a) - leaving(a, b) if any(x for x, _ in a + b) else 0


def mean_risk(risk):
    """The mean, less the mean risk of a deviation from it."""
    return valued(lambda each: mean(same, each) - mean(lambda x: risk(x - mean(same, each)), each))
