"""Routes for what the site has used: each day's counts and cost, and who stores the most."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from shared.api.dependencies import LARGEST_PAGE, Admin, App
from shared.errors import Code, Refusal
from shared.usage.figures import Holder, TopStorage, Usage

USUAL_DAYS, MOST_DAYS = 30, 3660
USUAL_TOP = 20
_EARLIEST = date(1970, 1, 1)

router = APIRouter(prefix="/usage", tags=["admin"])


@router.get("")
def get_usage(
    app: App,
    _: Admin,
    first: Annotated[date | None, Query(alias="from", description="By default, 30 days are given.")] = None,
    last: Annotated[date | None, Query(alias="to", description="Included. By default, today.")] = None,
) -> Usage:
    """Return the counts and the cost of each UTC day.

    They name nobody, and may lag by a minute. A call is counted before it is made, so `calls` can only err
    high: by calls whose answer was lost, and by up to eight for each file that a crashing instance had at
    work.
    """
    last = last or app.clock.now().date()
    if min(last, first or last) < _EARLIEST:
        raise Refusal(Code.INVALID_REQUEST, "from and to: give days from 1970 on.")
    first = first or last - timedelta(days=USUAL_DAYS - 1)
    if not 0 <= (last - first).days < MOST_DAYS:
        raise Refusal(Code.INVALID_REQUEST, f"from: must be on or before to, by less than {MOST_DAYS} days.")
    return app.usage.figures.of_days(first, last)


@router.get("/top")
def get_top_storage(
    app: App,
    _: Admin,
    by: Holder = "owner",
    limit: Annotated[int, Query(ge=1, description=f"At most {LARGEST_PAGE} are returned.")] = USUAL_TOP,
) -> TopStorage:
    """List the owners or the spaces that store the most.

    The largest come first. A file counts from its first verdict, for as long as it counts against its owner's
    quota.
    """
    return app.usage.figures.top(by, min(limit, LARGEST_PAGE))
