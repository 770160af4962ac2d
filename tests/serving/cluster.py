"""Servers whose logs are followed, and which can be killed and started again."""

import json
import subprocess
import threading
from contextlib import ExitStack

from tests.processes import serving


class Replica:
    def __init__(self, service, *arguments):
        self._command, self.address = [service, "--log-format=json", *arguments], "127.0.0.1:0"
        self.log = []
        self.on_call = lambda: None

    def start(self):
        self._running = ExitStack()
        server = serving(*self._command, listen=self.address, stderr=subprocess.PIPE)
        self.server = self._running.enter_context(server)
        self.address = self.server.address
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    def _follow(self):
        for line in self.server.process.stderr:
            self.log.append(json.loads(line) if line.startswith("{") else {"message": line})
            if self.log[-1]["message"] == "call":
                self.on_call()

    def stop(self):
        self.server.process.kill()
        self._follower.join()
        self._running.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


def after_calls(replicas, count, action):
    """Acts once, as soon as these servers have answered that many more calls. Gives an event that says so."""
    left, once, done = threading.Semaphore(count - 1), threading.Lock(), threading.Event()

    def on_call():
        if not left.acquire(blocking=False) and once.acquire(blocking=False):
            done.set()
            action()

    for replica in replicas:
        replica.on_call = on_call
    return done
