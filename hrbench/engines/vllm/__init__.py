"""The `vllm` engine: a client, and the server that a job starts for it."""
