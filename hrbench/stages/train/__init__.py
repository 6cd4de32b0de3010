"""Training: graded rollouts become lessons, and TRL makes a checkpoint of them."""
