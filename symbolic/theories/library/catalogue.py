"""The library of theories, by the names that the notation uses."""

from certeq.symbolic.theories.library import (
    branch_weighted,
    expected,
    magnitude,
    prospect,
    rank_dependent,
    reference_dependent,
    rps,
    salience,
)
from certeq.symbolic.theories.theory import Theory

_LIBRARY: tuple[type[Theory], ...] = (
    rps.RPS,
    magnitude.Magnitude,
    expected.ExpectedUtility,
    rank_dependent.RankDependentUtility,
    rank_dependent.Dual,
    rank_dependent.CumulativeProspectTheory,
    prospect.ProspectTheory,
    branch_weighted.SubjectivelyWeightedUtility,
    branch_weighted.SubjectivelyWeightedAverageUtility,
    branch_weighted.ProspectiveReference,
    branch_weighted.RankAffectedMultiplicative,
    branch_weighted.TransferOfAttention,
    branch_weighted.GainsDecomposition,
    expected.WeightedUtility,
    reference_dependent.DisappointmentAversion,
    reference_dependent.ChoiceAcclimating,
    expected.Regret,
    salience.Salience,
)
THEORIES = {theory.name: theory for theory in _LIBRARY}
