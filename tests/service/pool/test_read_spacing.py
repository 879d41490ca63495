"""How soon an outdated answer is fetched again."""

from itertools import count

from golem.history import Trades
from golem.queries import Answer, Status
from service.base.tasks import Tasks
from service.pool.query_cache import QueryCache
from service.pool.timing import Timing
from tests.support.waiting import until


async def test_only_an_answer_that_is_wanted_soon_skips_the_spacing():
    fetches = count(1)

    async def source(_):
        return Answer(Status.READY, next(fetches))

    answers = QueryCache(source, Tasks(), Timing(read_spacing=3600))
    await answers.wait(Trades())

    answers.outdate(lambda _: True)
    assert (await answers.wait(Trades())).value == 1

    answers.outdate(lambda _: True, soon=True)
    await until(lambda: answers.read(Trades()).value == 2)
