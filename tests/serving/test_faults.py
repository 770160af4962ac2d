"""Each round ends with an undisturbed run's numbers, or with a clear error and then those numbers."""

import random
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from facegauge import FacegaugeError
from tests.processes import FACEGAUGE
from tests.serving.cluster import after_calls
from tests.serving.watching import eventually


@pytest.fixture(scope="module")
def services(study, replicas, addresses, tmp_path_factory):
    """With the number of calls and the sizes of the cache's files in an undisturbed run."""
    cache = tmp_path_factory.mktemp("cache")
    before = {name: len(replica.log) for name, replica in replicas.items()}
    study.assert_undisturbed(study.run(cache, **addresses))
    return SimpleNamespace(
        replicas=replicas,
        addresses=addresses,
        calls={name: len(replica.log) - before[name] for name, replica in replicas.items()},
        cache_files=[path.stat().st_size for path in cache.rglob("*.npz")],
    )


class Round:
    def __init__(self, study, services, folder, seed, monkeypatch):
        self.study, self.services, self.chance = study, services, random.Random(seed)
        self.out, self.cache, self._monkeypatch = folder / "out", folder / "cache", monkeypatch

    def run(self, out=None):
        return self.study.run(self.cache, out, **self.services.addresses)

    def start(self, **options):
        arguments = self.study.arguments(self.cache, self.out, **self.services.addresses)
        return subprocess.Popen(
            [*FACEGAUGE, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
        )

    def ends_undisturbed(self):
        self.study.assert_undisturbed(self.run())

    def at_a_random_point(self, names, action, within_seconds=0.01):
        """After one of these services' calls. The last few are spared, so that the run still needs them."""
        count = self.chance.randint(1, sum(self.services.calls[name] for name in names) - 3)
        delay = self.chance.uniform(0, within_seconds)
        replicas = [self.services.replicas[name] for name in names]
        return after_calls(replicas, count, lambda: (time.sleep(delay), action()))

    def service_restarts(self, name):
        replica = self.services.replicas[name]
        self._monkeypatch.setenv("FACEGAUGE_PATIENCE", "120")
        killed = self.at_a_random_point([name], replica.server.process.kill)
        with ThreadPoolExecutor() as pool:
            run = pool.submit(self.ends_undisturbed)
            assert killed.wait(120)
            replica.server.process.wait()
            replica.stop()
            replica.start()
        run.result()

    def service_stays_down(self, name):
        replica = self.services.replicas[name]
        self._monkeypatch.setenv("FACEGAUGE_PATIENCE", "0")
        self.at_a_random_point([name], replica.server.process.kill)
        try:
            result = self.run()
            errors = [cell.error for cell in result.failed_cells]
        except FacegaugeError as error:
            errors = [str(error)]
        replica.server.process.wait(120)
        replica.stop()
        replica.start()
        assert all(f"The {name} at {replica.address} is not available" in error for error in errors)
        if not errors:
            self.study.assert_undisturbed(result)
        self._monkeypatch.setenv("FACEGAUGE_PATIENCE", "120")
        self.ends_undisturbed()

    def runner_is_killed(self):
        with self.start() as runner:
            self.at_a_random_point(self.services.replicas, runner.kill)
            runner.communicate()
        assert runner.returncode == -9
        self.ends_undisturbed()

    def runner_is_killed_while_writing(self):
        files = self.chance.randint(1, len(list(self.study.out.glob("*.*"))) - 1)
        with self.start() as runner:
            eventually(lambda: len(list(self.out.glob("*.*"))) >= files)
            runner.kill()
        assert self.run(self.out).record.images_embedded == 0
        self.study.assert_folder_is_undisturbed(self.out)

    def disk_fills(self):
        self.cache.mkdir()
        with self._small_disk() as (options, make_room):
            with self.start(**options) as runner:
                errors = runner.communicate()[1]
            assert runner.returncode in (1, 2)
            assert "Cannot write to the cache" in errors
            assert "Traceback" not in errors
            make_room()
            self.ends_undisturbed()

    @contextmanager
    def _small_disk(self):
        """A tmpfs where one can be mounted, and elsewhere a limit on the size of a file."""
        size = self.chance.randint(1, len(self.services.cache_files) * 3 // 4) * resource.getpagesize()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", self.cache]
        if subprocess.run(mount, capture_output=True).returncode:
            limit = self.chance.randrange(max(self.services.cache_files) // 2)
            yield (
                {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))},
                lambda: None,
            )
            return
        try:
            yield {}, lambda: subprocess.run(["mount", "-o", "remount,size=64m", self.cache], check=True)
        finally:
            subprocess.run(["umount", self.cache], check=True)

    def cache_is_damaged(self):
        """Once in the middle of a run, and once between runs."""
        damaged = self.at_a_random_point(["scorer"], self._damage_files)
        self.ends_undisturbed()
        assert damaged.is_set()
        self._damage_files()
        self.ends_undisturbed()

    def _damage_files(self):
        files = sorted(self.cache.rglob("*.npz"))
        for path in self.chance.sample(files, len(files) // 3):
            content = path.read_bytes()
            place = self.chance.randrange(len(content) or 1)
            noise = content[:place] + self.chance.randbytes(4) + content[place + 4 :]
            path.write_bytes(self.chance.choice([noise, noise, content[:place], bytes(len(content))]))

    def two_studies_share_the_cache(self):
        with self.start() as other:
            assert after_calls([self.services.replicas["embedder"]], self.chance.randint(1, 12), list).wait(
                120
            )
            self.ends_undisturbed()
            errors = other.communicate()[1]
        assert other.returncode == 0, errors
        self.study.assert_folder_is_undisturbed(self.out)


FAULTS = [
    ("service_restarts", "embedder"),
    ("service_stays_down", "scorer"),
    ("service_restarts", "analyzer"),
    ("runner_is_killed",),
    ("disk_fills",),
    ("cache_is_damaged",),
    ("two_studies_share_the_cache",),
    ("service_stays_down", "embedder"),
    ("service_restarts", "scorer"),
    ("service_stays_down", "analyzer"),
    ("runner_is_killed_while_writing",),
]
QUICK_ROUNDS, ROUNDS = 7, 50


def _round(seed):
    fault = FAULTS[seed % len(FAULTS)]
    marks = [pytest.mark.slow] if seed >= QUICK_ROUNDS else []
    return pytest.param(seed, fault, id="-".join([str(seed), *fault]), marks=marks)


@pytest.mark.parametrize(("seed", "fault"), [_round(seed) for seed in range(ROUNDS)])
def test_a_fault(study, services, tmp_path, monkeypatch, seed, fault):
    getattr(Round(study, services, tmp_path, seed, monkeypatch), fault[0])(*fault[1:])
