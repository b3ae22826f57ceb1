import time


def wait_for(condition, seconds=20):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s; last value: {value!r}"
        time.sleep(0.02)
    return value
