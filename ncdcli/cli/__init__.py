"""The command line. Only this package knows click. A command imports what is heavy as it runs."""
