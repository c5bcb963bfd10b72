"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the {extra!r} extra; in a clone of nntests, run pip install "
            f'".[{extra}]"'
        ) from error
