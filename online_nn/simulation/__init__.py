"""A resolved setting, the one loop with its sources and sinks, and the trace."""
