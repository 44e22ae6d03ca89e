"""Progress reporting: a bar on a terminal, and periodic lines in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

LOG_INTERVAL_SECONDS = 15.0


@contextmanager
def track_progress(
    unit: str, total: int, initial_count: int = 0
) -> Iterator[Callable[[int, str], None]]:
    """Yield a callback that takes the completed count, out of `total`, and a suffix to show."""
    if sys.stderr.isatty() and logger.isEnabledFor(logging.INFO):
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(unit, total=total, completed=initial_count)

            def update_bar(count: int, suffix: str) -> None:
                bar.update(task, completed=count, description=f"{unit} {count:,}{suffix}")

            yield update_bar
        return

    start_time = time.monotonic()
    last_logged = -LOG_INTERVAL_SECONDS

    def log_progress(count: int, suffix: str) -> None:
        nonlocal last_logged
        elapsed = time.monotonic() - start_time
        if elapsed - last_logged >= LOG_INTERVAL_SECONDS:
            last_logged = elapsed
            remaining = elapsed * (total - count) / max(count - initial_count, 1)
            logger.info("%s %d/%d%s; at most %.0f s left", unit, count, total, suffix, remaining)

    yield log_progress
