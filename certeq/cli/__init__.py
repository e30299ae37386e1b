"""The command line: a module for each command. Each imports its job on use, so that help is quick."""
