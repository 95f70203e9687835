"""Running an export in the real engine of its target. A module for each target lists its `ENGINES`."""
