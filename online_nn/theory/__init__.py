"""What the theorems say about a run, and tools to test them. Each module loads on first use.

Beside every run: `theorems`, `verdict`, `growth`; for all settings: `consistency_map`.
The proofs' steps: `margins`, `cover`, `approximation`, `influence`, `domination`.
Testing a claim: `audit`, `audit_stream`, `families`, `proportions`.
Statistics: `bias_variance`, `dimension`, `pac`, `batch_means`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
