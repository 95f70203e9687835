"""What a model says about cases, and why."""
