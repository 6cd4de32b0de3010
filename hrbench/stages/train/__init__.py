"""Training: graded rollouts become examples, and TRL makes a checkpoint of them."""
