"""Seeds for a pattern with too few clicks, taken from the items of other patterns."""

import json
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from struclick_authority.item_views import IN_PARAMETER_LINES
from struclick_shared.models.item import decode_items
from struclick_shared.models.seed import Seed, SeedOrigin
from struclick_shared.models.wrapper import WrapperReport, WrapperStatus
from struclick_shared.storage.database import Database
from struclick_shared.storage.parquet import convert_to_table, make_schema

_SUFFICIENT_LOG_LIKELIHOOD_RATIO = 60.0
_MAX_ENTITIES = 3000
_MAX_ITEMS = 500_000


def select_source_wrappers(pattern_id: str, wrappers: Sequence[WrapperReport]) -> list[int]:
    """Return the indexes of the `wrappers` whose items seed `pattern_id`; none if its own evidence is sufficient."""

    def get_evidence(report: WrapperReport) -> float:
        return float("inf") if report.status is WrapperStatus.PINNED else report.score.log_likelihood_ratio

    used = {index: report for index, report in enumerate(wrappers) if report.is_used}
    evidence = max((get_evidence(r) for r in used.values() if r.wrapper.pattern_id == pattern_id), default=0.0)
    if evidence >= _SUFFICIENT_LOG_LIKELIHOOD_RATIO:
        return []
    return [index for index, report in used.items() if get_evidence(report) > evidence]


def read_transfer_seeds(
    database: Database, topic: str, wrapper_indexes: Sequence[int], preferred_entity_keys: Iterable[str], is_text: bool
) -> Iterator[pa.Table]:
    """Yield the items of the given wrappers as `Seed` rows: those of the preferred entities, then a sample of others.

    A link is identified by its item key. A text seed has the text itself, its fields, and its list as the source.
    """
    columns = "wrapper, page_key, page_index, items" if is_text else "unnest(item_keys)"
    is_source = f"wrapper IN ({', '.join(map(str, wrapper_indexes))})"
    query = f"""
        SELECT DISTINCT key, {columns} FROM lists WHERE {is_source} AND key IN (
            SELECT key FROM summaries WHERE {is_source} GROUP BY key
            WINDOW priority AS (ORDER BY key NOT {IN_PARAMETER_LINES}, hash(key), key)
            QUALIFY row_number() OVER priority <= {_MAX_ENTITIES} AND sum(sum(item_count)) OVER priority <= {_MAX_ITEMS}
        ) ORDER BY ALL"""
    table, schema = database.sql(query, params=["\n".join(preferred_entity_keys)]).to_arrow_table(), make_schema(Seed)
    template = Seed(topic, "", "", "", [], 1, SeedOrigin.OTHER_SITE)
    if not is_text:
        seeds = convert_to_table([template], schema).take(np.zeros(len(table), np.intp))
        yield pa.table(
            dict(zip(schema.names, seeds.columns, strict=True)) | {"entity_key": table[0], "name": table[1]}, schema
        )
    elif rows := [
        template._replace(entity_key=key, name=item.name, source=page_key, fields=json.dumps(item.fields))
        for key, _, page_key, _, items in zip(*table.to_pydict().values(), strict=True)
        for item in decode_items(items)
    ]:
        yield convert_to_table(rows, schema)
