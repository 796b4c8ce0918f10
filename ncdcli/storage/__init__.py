"""Model files. `docs/model-format.md` is the specification."""
