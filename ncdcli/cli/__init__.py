"""The command line. Only this package knows click, and commands import what is heavy as they run."""
