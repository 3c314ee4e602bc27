"""Kinds by name, plug-ins and their checks, and scenarios."""
