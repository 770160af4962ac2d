"""Checks that catch a wrongly loaded model before its numbers are trusted."""
