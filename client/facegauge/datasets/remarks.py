"""What a reader of a dataset's results should know, gathered while it is opened."""

from dataclasses import dataclass, field


@dataclass
class Remarks:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    comparable: bool = True

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def not_comparable(self, why: str) -> None:
        self.comparable = False
        self.warn(f"{why} The results are not comparable with published figures.")
