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
            f'{purpose} needs the {extra!r} extra; run pip install "nntests[{extra}]", or '
            f'pip install ".[{extra}]" in a clone.'
        ) from error
