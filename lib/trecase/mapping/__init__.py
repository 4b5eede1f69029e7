"""Mapping bias from simulated reads, for studies without DNA controls (Leon-Novelo et al. 2014)."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trecase.mapping.simulate import simulate_bias

__all__ = ["simulate_bias"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts without pandas and numba."""
    if name not in __all__:
        raise AttributeError(name)
    from trecase.mapping import simulate

    return getattr(simulate, name)
