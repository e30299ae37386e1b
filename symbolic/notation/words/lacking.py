"""What to write in place of a word that the notation lacks."""

import re
from collections.abc import Collection

from certeq.symbolic.notation.signs import GREEK
from certeq.symbolic.notation.words.arguments import suggestion

_INSTEAD = {
    "mean ev expectation expected expect avg average": "E[X]",
    "variance var": "Var[X]",
    "covariance cov": "Cov[X, Y]",
    "sd std stdev stddev": "sqrt(Var[X])",
    "corr cor correlation": "Cov[X, Y]/sqrt(Var[X]*Var[Y])",
    "skew skewness": "E[(X - E[X])^3]/Var[X]^(3/2)",
    "kurt kurtosis": "E[(X - E[X])^4]/Var[X]^2",
    "prob probability": "P[X > t]",
    "cdf": "P[X <= t]",
    "median quantile": "its defining condition, such as P[X <= m] >= 1/2 and P[X >= m] >= 1/2",
    "premium risk_premium riskpremium rp": "E[X] - ce(T, X)",
    "certainty_equivalent equivalent": "ce(T, L)",
    "ara risk_aversion arrow_pratt": "-u''(x)/u'(x), after `function u: smooth`",
    "rra": "-x*u''(x)/u'(x), after `function u: smooth`",
    "prudence": "-u'''(x)/u''(x), after `function u: smooth`",
    "fosd fsd": "dominates(X, Y)",
    "sosd ssd": "dominates(X, Y, 2)",
    "mps spread": "E[X] = E[Y] and dominates(X, Y, 2)",
    "independent indep": "the line `random X, Y: independent`",
    "sign sgn": "if(x > 0, 1, if(x < 0, -1, 0))",
    "indicator ind heaviside step": "if(condition, 1, 0)",
    "piecewise cases ite": "if(condition, a, b)",
    "pos relu": "max(x, 0)",
    "pow": "x^a",
    "cbrt": "x^(1/3)",
    "log10 lg": "log(x)/log(10)",
    "log2": "log(x)/log(2)",
    "logit": "log(p/(1 - p))",
    "logistic sigmoid expit": "1/(1 + exp(-x))",
    "sinh": "(exp(x) - exp(-x))/2",
    "cosh": "(exp(x) + exp(-x))/2",
    "erfc": "1 - erf(x)",
    "normcdf pnorm": "(1 + erf(x/sqrt(2)))/2",
    "factorial": "Gamma(n + 1)",
    "binomial choose": "Gamma(n + 1)/(Gamma(k + 1)*Gamma(n - k + 1))",
    "derivative deriv": "diff(f, x)",
    "int integrate": "integral(f, x, low, high)",
    "lim": "limit(f, x, a)",
    "all for_all every": "forall(x, claim)",
    "any some exist": "exists(x, claim)",
    "implies": "A => B",
    "iff": "A <=> B",
    "sup inf supremum infimum": "the bound as a claim, such as forall(x, f(x) <= b), or best(L) and worst(L)",
    "argmax argmin maximize maximise": "the optimum as a claim, such as forall(b, f(b) <= f(a))",
    "inverse inv": "a name for the value, as in `assume u(y) = x`",
    "increasing decreasing monotone": "diff(f, x) > 0 or the like, or declare `function u: increasing`",
    "concave convex": "diff(f, x, 2) <= 0 or the like, or declare `function u: concave`",
}
_ADVICE = {word: advice for words, advice in _INSTEAD.items() for word in words.split()}
_ABSENT = {"sin", "cos", "tan", "atan", "arctan", "floor", "ceil", "round", "mod", "lambertw"}


def unknown_function(name: str, known: Collection[str]) -> str:
    """The message for a call of a name that has no meaning."""
    product = f"for a product, write {name}*(…)"
    if name in ("e", "pi"):
        return f"{name} is a constant, so give the function another name; {product}"
    if advice := _ADVICE.get(name.lower()):
        return f"unknown function {name}; write {advice}"
    if name.lower() in _ABSENT:
        return f"unknown function {name}; certeq cannot compute with it"
    plain = name.rstrip("'")
    letter = re.split("[_0-9]", plain)[0]
    is_symbol = len(letter) == 1 or (letter in GREEK.values() and letter != "gamma")
    close = "" if is_symbol else suggestion(name, known, 0.75)
    line = "weighting w" if plain == "w" else f"function {plain}: increasing"
    line += (": smooth" if plain == "w" else ", smooth") * (plain != name)
    declare = f"declare it with a line such as `{line}` (--declare, for prove), or define it with `let`"
    return f"unknown function {name}{close}; {declare}; {product}"
