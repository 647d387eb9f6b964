"""A clock that a test and its runs share. The size of a file is how far it is ahead."""

import os
import time


class Clock:
    def __init__(self, path, variable="CLOCK"):
        self._path = path
        path.touch()
        self.environment = {variable: path}

    def now(self):
        return time.time() + self._path.stat().st_size

    def advance(self, seconds):
        os.truncate(self._path, self._path.stat().st_size + seconds)
