"""The trusted rules of inference. The kernel admits no rule from anywhere else."""
