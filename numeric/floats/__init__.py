"""The one evaluator of a theory on many lotteries at once, in floats. It proposes, and never decides."""
