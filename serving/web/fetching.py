"""Runs a crawl in a process of its own, which is killed when it overruns or nobody waits for it any more."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

from repolake.catalog.errors import RepolakeError
from repolake.pipelines.child import Child, ChildDiedError, ChildRaisedError
from repolake.stages.crawl.records import Harvest, Plan
from repolake.stages.crawl.urls import normal_url, without_credentials

# A crawl keeps its own time. This is for starting it, and for handing over what it found.
_GRACE_S = 20


def fetch(plan: Plan, cancelled: threading.Event) -> Harvest:
    url = normal_url(plan.url)
    try:
        return _in_child(plan, cancelled)
    except ChildDiedError as death:
        raise RepolakeError(
            f"the crawl of {url} {'hung' if death.timed_out else 'was killed'}; nothing is kept"
        ) from None
    except ChildRaisedError as error:
        raise RepolakeError(f"the crawl of {url} failed: {without_credentials(str(error))}") from None


def _in_child(plan: Plan, cancelled: threading.Event) -> Harvest:
    child = Child()
    with ThreadPoolExecutor(1) as thread:
        try:
            outcome = thread.submit(child.call, _crawl, plan, timeout_s=plan.timeout_s + _GRACE_S)
            while wait([outcome], timeout=0.2).not_done:
                if cancelled.is_set():
                    raise RepolakeError("the crawl was cancelled; nothing is kept")
            return outcome.result()
        finally:
            child.close()


def _crawl(plan: Plan) -> Harvest:
    from repolake.stages.crawl.stage import crawl

    return crawl(plan)
