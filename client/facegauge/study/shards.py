"""Splitting a study by model over several jobs.

The jobs share one cache. The study run whole afterwards finds every cell there, which is the merge.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from facegauge.audit.spec import AuditSettings
from facegauge.study.spec import FidSettings, Study
from facegauge_common.errors import InvalidInputError


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
        if not match or int(match[1]) >= int(match[2]):
            raise InvalidInputError(
                f"'{text}' is not a shard. Write INDEX/COUNT, counting from 0, as in 0/4 to 3/4."
            )
        return cls(int(match[1]), int(match[2]))

    def of(self, study: Study) -> Study:
        """Its models, without the steps that need them all."""
        if self.count > len(study.models):
            raise InvalidInputError(
                f"{len(study.models)} models cannot fill {self.count} shards. Use fewer shards."
            )
        models = study.models[self.index :: self.count]
        off = {"fid": FidSettings(enabled=False), "audit": AuditSettings(enabled=False), "published": False}
        return study.model_copy(update={"models": models, **off})

    def folder(self, out: Path) -> Path:
        return out / "shards" / str(self.index)
