"""Statistics, the summary and its wording, and saved runs."""
