"""The `hosted` engine: any OpenAI-compatible chat API."""
