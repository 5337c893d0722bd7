"""A pytest plugin: the run ends with the status 75 if every test that failed needs a real agent."""

import pytest

ONLY_REAL_AGENTS_FAILED = 75
_needs_an_agent = []  # for each failure


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The acceptance tests have no marks, but each that needs an agent puts it on its bridge's PATH.
    path = getattr((item.funcargs or {}).get("bridge"), "env", {}).get("PATH", "")
    report.needs_an_agent = bool(item.get_closest_marker("real_agent")) or ".agents-under-test" in path
    return report


def pytest_runtest_logreport(report):
    if report.failed:
        _needs_an_agent.append(getattr(report, "needs_an_agent", False))


def pytest_collectreport(report):
    if report.failed:
        _needs_an_agent.append(False)


def pytest_sessionfinish(session, exitstatus):
    if exitstatus == pytest.ExitCode.TESTS_FAILED and _needs_an_agent and all(_needs_an_agent):
        session.exitstatus = ONLY_REAL_AGENTS_FAILED
