"""The commands that correct answers."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from struclick.cli.terminal import (
    EntityIdOption,
    JsonOption,
    StoreOption,
    TopicsOption,
    format_count,
    print_json,
    print_lines,
)
from struclick.overrides import blocks, edits, examples, wordings, wrapper_overrides
from struclick.overrides.descriptions import describe_block, describe_edit, describe_example
from struclick.overrides.rollback import rollback as roll_back_topic
from struclick.overrides.withdrawal import withdraw as withdraw_topic
from struclick.serving import wrapper_records
from struclick.serving.output_file import open_output_file
from struclick.serving.snapshot import open_store
from struclick_shared.models.correction import Corrections, WordingRule

UndoOption = Annotated[bool, typer.Option("--undo", help="Remove this correction.")]
TopicArgument = Annotated[str, typer.Argument(help="CATEGORY:INTENT")]
WordingArgument = Annotated[str, typer.Argument(help="The query's words without the entity's name.")]
_MAX_SAMPLE_NAMES = 3

wrappers = typer.Typer()


@wrappers.callback(invoke_without_command=True)
def list_wrappers(
    context: typer.Context,
    topics: TopicsOption = None,
    dropped: Annotated[bool, typer.Option("--all", help="Include dropped and rejected wrappers.")] = False,
    as_json: JsonOption = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the JSON to this file.")] = None,
    store: StoreOption = None,
) -> None:
    """List the wrappers, export them for other programs, reject one, or pin your own XPath."""
    if context.invoked_subcommand:
        context.obj = store  # `wrappers --store X reject ID` equals `wrappers reject ID --store X`.
        return
    records = wrapper_records.wrappers(topics=topics or (), dropped=dropped, store=store)
    if output:
        with open_output_file(output, open_store(store), wrapper_records.is_wrapper_export) as file:
            file.write(to_json(records, indent=2) + b"\n")
    elif as_json:
        print_json(to_json(records, indent=2).decode())
    else:
        corrections = blocks.corrections(store=store)
        lines = [line for record in records for line in _format_wrapper(record)]
        print_lines(
            *lines or ["No wrapper is in use. Pass --all to list the dropped ones."],
            *(f"Rejected: {rule.wrapper}  {rule.topic}  {rule.pattern}  {rule.xpath}" for rule in corrections.rejected),
            *(f"Pinned: {rule.topic}  {rule.pattern}  {rule.xpath}" for rule in corrections.pinned),
            *_format_withdrawals(corrections),
        )


@wrappers.command()
def reject(
    context: typer.Context,
    wrapper: Annotated[str, typer.Argument(help="The wrapper's id, from `struclick wrappers` or `struclick explain`.")],
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Stop using a wrapper, immediately and in later runs."""
    rule = wrapper_overrides.reject(wrapper, undo=undo, store=_choose_store(context, store))
    effect = "can be used again" if undo else "is rejected; the items that only it found are no longer served"
    print_lines(f"Wrapper {wrapper} of {rule.topic} on {rule.pattern} {effect}.")


@wrappers.command()
def pin(
    context: typer.Context,
    topic: TopicArgument,
    pattern: Annotated[str, typer.Argument(help="The pattern as `struclick wrappers` prints it, or its site.")],
    xpath: Annotated[str, typer.Argument(help="An XPath 1.0 expression that selects the list's <a> elements.")] = "",
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Use your own XPath for a pattern, starting with the next run or refresh."""
    if undo:
        wrapper_overrides.unpin(topic, pattern, store=_choose_store(context, store))
        print_lines("Unpinned. The next run learns this pattern's wrapper again.")
        return
    if not xpath:
        raise typer.BadParameter("the XPath is missing")
    link_counts = wrapper_overrides.pin(topic, pattern, xpath, store=_choose_store(context, store))
    count_lines = (f"  {format_count(count, 'link')} on {url}" for url, count in link_counts.items())
    print_lines("Pinned. The next run or refresh uses this XPath.", *count_lines)
    if link_counts and not any(link_counts.values()):
        warning = "The XPath selects no link on the sample pages. They are redacted, so check it on a live page."
        print_lines(warning, err=True)


def block(
    entity: Annotated[str, typer.Argument(help="A name or an alias. With no arguments, lists the blocks.")] = "",
    item: Annotated[str, typer.Option(help="Only this item, by name or URL. With no entity: in every answer.")] = "",
    entity_id: EntityIdOption = "",
    topic: Annotated[str, typer.Option(help="Only in this CATEGORY:INTENT.")] = "",
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Hide an entity or an item, immediately and after later runs.

    Example: struclick block Adele --item "Tour dates"
    """
    if entity or item or entity_id or topic or undo:
        update_blocks = blocks.unblock if undo else blocks.block
        changed_blocks = update_blocks(entity, item=item, entity_id=entity_id, topic=topic, store=store)
        print_lines(*(f"{'Unblocked' if undo else 'Blocked'} {describe_block(block)}" for block in changed_blocks))
    else:
        corrections = blocks.corrections(store=store)
        lines = [*sorted(map(describe_block, corrections.blocked)), *_format_withdrawals(corrections)]
        print_lines(*lines or ["Nothing is blocked."])


def edit(
    entity: Annotated[str, typer.Argument(help="A name or an alias. With no arguments, lists the edits.")] = "",
    topic: Annotated[str, typer.Option(help="The answer's CATEGORY:INTENT.")] = "",
    item: Annotated[str, typer.Option(help="The name or value to serve.")] = "",
    replace: Annotated[str, typer.Option(help="The wrong item, by name or URL. If omitted, --item is added.")] = "",
    url: Annotated[str | None, typer.Option(help="The item's link.", show_default="the replaced item's")] = None,
    field: Annotated[list[str] | None, typer.Option(help="NAME=TEXT; an empty TEXT removes it. Repeatable.")] = None,
    entity_id: EntityIdOption = "",
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Add an item or a value to one answer, or replace a wrong one, immediately and after later runs.

    Example: struclick edit Adele --topic musician:songs --item Hello --replace Helo
    """
    if not (entity or entity_id or topic or item or undo):
        print_lines(*sorted(map(describe_edit, blocks.corrections(store=store).edited)) or ["No item is edited."])
    elif not ((entity or entity_id) and topic and item):
        raise typer.BadParameter("an edit needs an entity, --topic and --item")
    elif undo:
        removed = edits.undo_edit(entity, topic=topic, item=item, entity_id=entity_id, store=store)
        print_lines(f"Undone: {describe_edit(removed)}")
    else:
        for text in field or ():
            if "=" not in text:
                raise typer.BadParameter(f'--field "{text}" is not NAME=TEXT, such as role=Ripley')
        fields = dict(text.split("=", 1) for text in field or ())
        added = edits.edit(
            entity, topic=topic, item=item, replace=replace, url=url, fields=fields, entity_id=entity_id, store=store
        )
        print_lines(describe_edit(added))


def example(
    topic: Annotated[str, typer.Argument(help="CATEGORY:INTENT. With no arguments, lists the examples.")] = "",
    page_url: Annotated[str, typer.Argument(help="The URL of an entity's saved page.")] = "",
    item: Annotated[str, typer.Argument(help="One right item on that page: its text, or its link's URL.")] = "",
    preview: Annotated[bool, typer.Option("--preview", help="Print the result, and save nothing.")] = False,
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Name a right item on a page, so that the next run or refresh learns the wrapper from it.

    Example: struclick example film:director https://example.org/alien "Ridley Scott" --preview
    """
    if not (topic or preview or undo):
        print_lines(
            *sorted(map(describe_example, blocks.corrections(store=store).examples)) or ["No example is saved."]
        )
    elif not item or (preview and undo):
        raise typer.BadParameter("give a topic, a page's URL and an item, and at most one of --preview and --undo")
    elif undo:
        print_lines(f"Undone: {describe_example(examples.remove_example(topic, page_url, item, store=store))}")
    else:
        result = (examples.preview_example if preview else examples.add_example)(topic, page_url, item, store=store)
        print_lines(
            *(f"Wrapper for {result.pattern}: {rule.xpath}" for rule in result.rules),
            *map(_format_page_preview, result.pages),
            "Nothing was saved." if preview else "Saved. The next run or refresh learns from this example.",
        )


def join_wording(
    topic: TopicArgument, wording: WordingArgument, undo: UndoOption = False, store: StoreOption = None
) -> None:
    """Make later runs treat a wording as a way to ask for a topic.

    Example: struclick join film:cast "who is in"
    """
    _print_wording_rule(wordings.join_wording(topic, wording, undo=undo, store=store), undo)


def separate_wording(
    topic: TopicArgument, wording: WordingArgument, undo: UndoOption = False, store: StoreOption = None
) -> None:
    """Make later runs keep a wording out of a topic.

    Example: struclick separate film:cast "voice cast"
    """
    _print_wording_rule(wordings.join_wording(topic, wording, separate=True, undo=undo, store=store), undo)


def _print_wording_rule(rule: WordingRule, undo: bool) -> None:
    effect = "is a wording" if rule.is_joined else "is not a wording"
    decision = f'the clicks decide whether "{rule.wording}" is a wording' if undo else f'"{rule.wording}" {effect}'
    print_lines(f"From the next `struclick run`, {decision} of {rule.topic}.")


def withdraw(
    topic: Annotated[str | None, typer.Argument(help="CATEGORY:INTENT. If omitted, lists withdrawn topics.")] = None,
    undo: UndoOption = False,
    store: StoreOption = None,
) -> None:
    """Stop serving a topic, and make later runs skip it.

    Example: struclick withdraw musician:tickets
    """
    if topic is None and not undo:
        print_lines(*_format_withdrawals(blocks.corrections(store=store)) or ["No topic is withdrawn."])
        return
    if topic is None:
        raise typer.BadParameter("--undo needs the topic to restore")
    withdrawal = withdraw_topic(topic, undo=undo, store=store)
    effect = "is no longer withdrawn" if undo else "is withdrawn: it is not served, and later runs skip it"
    print_lines(f"{withdrawal.topic} {effect}.")


def rollback(topic: TopicArgument, undo: UndoOption = False, store: StoreOption = None) -> None:
    """Serve a topic's previous answers until a newer run publishes.

    Example: struclick rollback musician:songs
    """
    report = roll_back_topic(topic, undo=undo, store=store)
    size = _format_size(report.funnel.entities, report.funnel.items)
    print_lines(f"{report.topic} now serves the answers of run {report.run}, which published {size}.")


def _choose_store(context: typer.Context, subcommand_store: str | None) -> str | None:
    """Return the --store after the subcommand, or else the one before it, or else the environment's."""
    source = context.get_parameter_source("store")
    return subcommand_store if source and source.name == "COMMANDLINE" else context.obj


def _format_size(entity_count: int, item_count: int) -> str:
    return f"{format_count(item_count, 'item')} for {format_count(entity_count, 'entity', 'entities')}"


def _format_page_preview(page: examples.PagePreview) -> str:
    names = ", ".join(item.name for item in page.items[:_MAX_SAMPLE_NAMES])
    change = f"now {len(page.current_items):,}" if page.is_changed else "unchanged"
    return f"  {page.entity}: {format_count(len(page.items), 'item')} ({change})  {names}".rstrip()


def _format_wrapper(record: wrapper_records.WrapperRecord) -> list[str]:
    examples = f", such as {', '.join(record.samples[:_MAX_SAMPLE_NAMES])}" if record.samples else ""
    return [
        f"{record.id}  {record.topic}  {record.pattern_text}",
        f"    {record.xpath}",
        f"    {record.describe_state()}",
        f"    Extracted {_format_size(record.entities, record.items)}{examples}",
    ]


def _format_withdrawals(corrections: Corrections) -> list[str]:
    return sorted(f"Withdrawn: {withdrawal.topic}" for withdrawal in corrections.withdrawn)
