"""A file's bytes as lines of text."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np

from splitwood.files.options import MAX_ROW_BYTES, ReadOptions

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "cp1253", "cp932", "cp949", "gb18030"]
_BLOCK = 1 << 18


class TextFile:
    def __init__(self, path: Path, label: str, options: ReadOptions, scratch: Path) -> None:
        self.path, self.label, self.scratch, self._skipped = path, label, scratch, options.skip_lines
        sample, self._one_line_end = _survey(path)
        self.encoding = codecs.lookup(options.encoding or self._guessed_encoding(sample)).name.removesuffix(
            "-sig"
        )

    def lines(self) -> Iterator[str]:
        """Every line, ended by a line feed. A skipped line is blank, so the others keep their numbers."""
        with self._opened() as stream:
            yield from self._lines_of(stream)

    def as_utf8(self, first_line: int) -> tuple[Path, int]:
        """A UTF-8 file with one kind of line end, and how many of its lines come before `first_line`."""
        if self.encoding == "utf-8" and self._one_line_end and not self._skipped and first_line <= 2:
            return self.path, first_line - 1
        path, last_left_out = self.scratch / "utf8", max([first_line - 1, *self._skipped])
        with self._opened() as stream, path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(islice(self._lines_of(stream), first_line - 1, last_left_out))
            shutil.copyfileobj(stream, copy)
        return path, 0

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.path.open(
                encoding="utf-8-sig" if self.encoding == "utf-8" else self.encoding
            ) as stream:
                yield stream
        except UnicodeError:
            raise ValueError(
                f"{self.label} is not {self.encoding} text throughout. Name its encoding with --encoding."
            ) from None

    def _lines_of(self, stream: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(partial(stream.readline, MAX_ROW_BYTES), ""), 1):
            if len(line) == MAX_ROW_BYTES:
                raise self.too_long(number)
            yield "\n" if number in self._skipped else line

    def too_long(self, line: int) -> ValueError:
        return ValueError(
            f"{self.label}, line {line}: a row is past the limit of {MAX_ROW_BYTES:,} bytes, "
            "or a quote is not closed."
        )

    def not_text(self) -> ValueError:
        return ValueError(
            f"{self.label} is not CSV, Parquet or xlsx. If it is text, name its encoding with --encoding."
        )

    def _guessed_encoding(self, sample: bytes) -> str:
        guess = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)["encoding"]
        if guess is None:
            raise self.not_text()
        return guess


def _survey(path: Path) -> tuple[bytes, bool]:
    """The first block that says anything about the encoding, and whether all lines end alike."""
    sample, carriage_returns, bare_feeds = b"", False, False
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK) + stream.readline(MAX_ROW_BYTES):
            if not sample and not block.isascii():
                sample = block
            if b"\r" in block:
                codes = np.frombuffer(block, np.uint8)
                carriage_returns = True
                bare_feeds |= not np.array_equal(codes[:-1] == ord("\r"), codes[1:] == ord("\n"))
            else:
                bare_feeds = True
    return sample, not (carriage_returns and bare_feeds)
