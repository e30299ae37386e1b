"""The library of theories, a file for each family. `catalogue` lists them by name."""
