"""Counting of the usable and the skipped rows of one input file."""

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.errors import InputError
from struclick_shared.pipeline.skip_counter import SkipCounter


class RowCounter(SkipCounter[int]):
    def __init__(self, file: str) -> None:
        super().__init__(file, unit="line")
        self.usable_count = 0
        self.warnings: list[str] = []

    def skip_rows(self, table: pa.Table, mask: pa.Array, reason: str, *, is_malformed: bool = False) -> pa.Table:
        """Return `table` without the rows in `mask`, and count them under the numbers in its column `row`."""
        if not pc.any(mask).as_py():
            return table
        self.add(reason, table["row"].filter(mask).to_pylist(), is_malformed=is_malformed)
        return table.filter(pc.invert(mask))

    def raise_if_mostly_malformed(self) -> None:
        malformed_count, row_count = self.malformed_counts.total(), self.usable_count + self.counts.total()
        if 2 * malformed_count > row_count:
            raise InputError(
                f"{self.file}: {malformed_count:,} of {row_count:,} rows are unusable, "
                f"most often for this reason: {self.describe_main_defect()}"
            )
