"""Parquet files, whose columns come with types."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from splitwood.files.options import ReadOptions, check_width
from splitwood.files.source import Source


class ParquetSource(Source):
    form = "Parquet"
    row_word = "row"

    def __init__(self, stream: IO[bytes], label: str, options: ReadOptions) -> None:
        if options.encoding or options.separator or not options.header:
            raise ValueError(f"{label} is Parquet, which takes no --encoding, --separator or --no-header.")
        with refusing_damage(label):
            self._file = pq.ParquetFile(stream)
        super().__init__(label, self._file.schema_arrow.names, options)
        check_width(len(self.names), label)
        if not self._file.metadata.num_rows:
            raise ValueError(f"{label} has no rows.")

    def batches(self) -> Iterator[pa.Table]:
        first = 1
        with refusing_damage(self.label):
            for batch in self._file.iter_batches(self.batch_rows):
                table = pa.Table.from_arrays(batch.columns, self.names)
                lines = range(first, first + len(batch))
                if self.options.skip_lines:
                    table = table.filter([line not in self.options.skip_lines for line in lines])
                first = lines.stop
                yield table

    def line(self, row: int) -> int:
        line = row + 1
        for skipped in sorted(self.options.skip_lines):
            line += skipped <= line
        return line


@contextmanager
def refusing_damage(label: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(f"{label} is a damaged Parquet file: {str(error).splitlines()[0]}") from None
