"""From a theory's definition to its margin, as steps to show."""
