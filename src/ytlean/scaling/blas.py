"""Keep the linear algebra libraries to one thread.

On matrices of this size their threads gain nothing, and numpy's and scipy's each spin while the other's try to work.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """Set the limit for the length of a block."""
    return _libraries().limit(limits=1)
