from concurrent.futures import ThreadPoolExecutor

from controller.domain.work import MAX_TRIES, PullKey, Result, Work
from controller.store.dead_letters import DeadLetters

KEY = PullKey("acme/api", 1)


def test_only_tries_that_failed_in_a_row_are_counted(database, queue, clock):
    letters = DeadLetters(database, queue, ["validate"])
    queue.enqueue([Work(KEY)])
    queue.fail(queue.claim("validate"), "before it worked", retry_in=0)
    queue.finish(queue.claim("validate"), Result(again_in=0))
    queue.hand_back(queue.claim("validate"))
    clock.advance(5)
    began = clock()
    queue.fail(queue.claim("validate"), "refused", retry_in=None)

    queue.enqueue([Work(KEY, background=True)])
    assert queue.claim_key(KEY).tries == MAX_TRIES  # The sweep's one try, whose worker dies.
    clock.advance(61)
    queue.fail(queue.claim_key(KEY), "It is 100% Dead", retry_in=None)
    [letter] = letters.listed()
    assert (letter.tries, letter.failing_since, letter.failed_at) == (2, began, clock())
    searches = {"dead API#1": 1, "100%": 1, "dead alive": 0, "1_0": 0}
    assert {words: letters.count(words) for words in searches} == searches

    with ThreadPoolExecutor() as pool:
        retried = list(pool.map(letters.retry, ["ann", "bob", "cy"]))
    [intent] = queue.claim("validate").work.intents
    assert (sorted(retried), letters.last_retry(str(KEY)).by) == ([[], [], [str(KEY)]], intent.by)
