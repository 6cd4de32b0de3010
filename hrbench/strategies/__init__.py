"""Strategies: each is one async function from a question and model handles to an answer."""
