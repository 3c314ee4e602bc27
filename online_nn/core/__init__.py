"""What every room builds on: points, labels, parameters, errors, limits and whole-file writes."""
