"""The `rollout` stage: strategies answer problems, through the store and an engine."""
