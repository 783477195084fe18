"""One-line descriptions of corrections, for the command line and the web pages."""

from typing import NamedTuple

from struclick_shared.models.correction import Block, Correction, Corrections, ItemEdit, SelectedExample
from struclick_shared.storage.correction_files import CorrectionKind


class CorrectionEntry(NamedTuple):
    kind: CorrectionKind
    correction: Correction
    description: str


def list_correction_entries(corrections: Corrections) -> list[CorrectionEntry]:
    entries = [CorrectionEntry("blocked", block, f"Blocked {describe_block(block)}") for block in corrections.blocked]
    entries += [CorrectionEntry("edited", edit, describe_edit(edit)) for edit in corrections.edited]
    entries += [CorrectionEntry("examples", example, describe_example(example)) for example in corrections.examples]
    entries += [
        CorrectionEntry("rejected", rule, f"Rejected the wrapper {rule.wrapper} of {rule.topic} on {rule.pattern}")
        for rule in corrections.rejected
    ]
    entries += [
        CorrectionEntry("pinned", rule, f"Pinned {rule.xpath} for {rule.topic} on {rule.pattern}")
        for rule in corrections.pinned
    ]
    entries += [CorrectionEntry("withdrawn", record, f"Withdrew {record.topic}") for record in corrections.withdrawn]
    return sorted(entries, key=lambda entry: (entry.kind, entry.description))


def describe_example(example: SelectedExample) -> str:
    return f'Selected "{example.name}" on {example.page_url} as an example of {example.topic}'


def describe_block(block: Block) -> str:
    identity = f"{block.category}, id {block.entity_id}" if block.entity_id else f"{block.category}, no answer yet"
    entity = f'"{block.entity}" ({identity})' if block.entity else "every entity"
    scope = f" in {block.category}:{block.intent}" if block.intent else ""
    return f'the item "{block.item}" of {entity}{scope}' if block.item else f"{entity}{scope}"


def describe_edit(edit: ItemEdit) -> str:
    target = f'"{edit.entity}" in {edit.topic}'
    if not edit.replaced_name:
        return f'Added "{edit.name}" to {target}'
    if edit.replaced_name == edit.name:
        return f'Changed the link or fields of "{edit.name}" for {target}'
    return f'Replaced "{edit.replaced_name}" with "{edit.name}" for {target}'
