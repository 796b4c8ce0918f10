"""Model and index files. `docs/model-format.md` is the specification."""
