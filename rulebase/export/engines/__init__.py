"""Running an export in the real engine of its target."""
