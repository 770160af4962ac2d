"""report.html, and its tables and figures as files of their own."""

from facegauge.report.study import write_report

__all__ = ["write_report"]
