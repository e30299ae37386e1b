# ruff: noqa: F401
"""What a job's workers will import. They do so as they start, while the caller still reads its input."""


def comparisons() -> None:
    import certeq.jobs.compare
    import certeq.numeric.compare


def equivalents() -> None:
    import certeq.jobs.batches
    import certeq.numeric.compare
    import certeq.numeric.equivalents.zeros


def cycles() -> None:
    import certeq.jobs.cycles_search
    import certeq.numeric.cycles.exhaustive


def prover() -> None:
    import certeq.jobs.check
    import certeq.proofs.deciding


def rules() -> None:
    import certeq.jobs.recheck
