"""The `transformers` engine: a model in this process."""
