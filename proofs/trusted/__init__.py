"""What decides a verdict: the kernel, its rules and the replay of a witness. Nothing here searches."""
