"""The shipped scenarios, a TOML file each."""
