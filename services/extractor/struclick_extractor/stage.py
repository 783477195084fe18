"""The extractor's entry point, and the tasks that learn a pattern's page format and all its topics' wrappers."""

from collections.abc import Callable, Iterable, Sequence
from copy import replace
from functools import cache, partial
from typing import NamedTuple

from lxml import etree

from struclick_extractor.extraction.extractor import ExtractionRules, ShardExtractor
from struclick_extractor.extraction.item_selector import ItemSelector
from struclick_extractor.extraction_tasks import extract_shard, plan_extraction
from struclick_extractor.features.matrix import FeatureMatrix
from struclick_extractor.induction.evaluation import TopicSample, build_shared_features, learn_wrappers, score_xpath
from struclick_extractor.induction.hidden_links import expand_pages, set_source
from struclick_extractor.induction.revalidation import MIN_VALID_PAGE_FRACTION, revalidate_wrappers
from struclick_extractor.page_format.learner import EntityNameExtractor, learn_page_format
from struclick_extractor.pattern_files import FORMAT_FILE, list_topics, read_format
from struclick_extractor.sampling import PatternSample
from struclick_extractor.values.sample import ValueSample, learn_few_shot_format
from struclick_extractor.values.topics import ValueInducer
from struclick_extractor.wording_comparison import compare_wordings
from struclick_shared.models.correction import XPathCorrection
from struclick_shared.models.pattern import PageFormat
from struclick_shared.models.seed import EntityPage, Seed, SeedOrigin
from struclick_shared.models.topic import make_topic_key
from struclick_shared.models.wrapper import Wrapper, WrapperReport, WrapperStatus, make_wrapper, parse_rule
from struclick_shared.pages import Page, PageReader
from struclick_shared.pages.redaction import redact_page
from struclick_shared.pipeline.run_paths import Run
from struclick_shared.pipeline.stage_outputs import (
    ExtractionResult,
    InductionResult,
    PatternPlan,
    RunPlan,
    WordingComparison,
)
from struclick_shared.pipeline.task import Step, Task
from struclick_shared.publications.schema import SamplePage
from struclick_shared.storage.correction_files import read_corrections
from struclick_shared.storage.parquet import read_rows
from struclick_shared.urls.archives import make_capture_key
from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.equivalence import UrlEquivalence

_MAX_SAMPLE_PAGE_BYTES = 2 << 20
_MAX_SAMPLE_PAGES = 4
_FEW_SHOT_ORIGINS = (SeedOrigin.EXAMPLE, SeedOrigin.TEMPLATE)


class _SampledTopic(NamedTuple):
    sample: TopicSample
    seeds: list[Seed]
    click_count: int


def execute_task(run: Run, task: Task) -> list[Task]:
    steps = {
        Step.COMPARE_WORDINGS: _induce_wrappers,
        Step.LEARN_PATTERN: _plan_learning,
        Step.INDUCE_WRAPPERS: _induce_wrappers,
        Step.RETRY_TOPICS: _retry_topics,
        Step.PLAN_EXTRACTION: plan_extraction,
        Step.EXTRACT_SHARD: extract_shard,
    }
    plan_file = run.first_plan_file if task.step is Step.COMPARE_WORDINGS else run.plan_file
    return steps[task.step](run, task, run.store.read_model(plan_file, RunPlan).get_pattern(task.pattern))


def _plan_learning(run: Run, task: Task, plan: PatternPlan) -> list[Task]:
    if plan.compared_wordings and task.round == 1:  # The comparison has induced the wrappers.
        return _retry_topics(run, task, plan)
    induction = replace(task, step=Step.INDUCE_WRAPPERS, after=())
    return [induction, replace(task, step=Step.RETRY_TOPICS, after=(induction.id,))]


def _retry_topics(run: Run, task: Task, plan: PatternPlan) -> list[Task]:
    """Give each topic without a result its own task, so that one topic's error or crash does not fail the others."""
    if not run.store.exists(run.get_pattern_file(task.pattern, FORMAT_FILE)):
        return []
    retries = [
        replace(task, step=Step.INDUCE_WRAPPERS, topic=topic, after=())
        for topic in list_topics(run, task, plan)
        if not run.store.exists(run.get_induction_file(task.pattern, topic, task.round))
    ]
    if not retries:
        return plan_extraction(run, task, plan)
    return [*retries, replace(task, step=Step.PLAN_EXTRACTION, after=tuple(retry.id for retry in retries))]


def _induce_wrappers(run: Run, task: Task, plan: PatternPlan) -> list[Task]:
    """Learn all topics, or only `task.topic`. They share one feature matrix unless their pages overflow the cache."""
    with PageReader(run.store) as reader:
        sample = PatternSample(run, plan, reader)
        page_format = read_format(run, plan) if task.topic or task.round > 1 else _learn_format(run, plan, sample)
        if not page_format:
            return []
        value_sample, force = ValueSample(sample, page_format), run.read_request().force
        values, batch = ValueInducer(plan, value_sample, read_corrections(run.store), task.round, force), []
        for topic in [task.topic] if task.topic else list_topics(run, task, plan):
            seeds = sample.read_seeds(topic, task.round)
            if result := values.induce_topic(topic, seeds):
                documents, name_xpath = [document.page for document in value_sample.documents], page_format.name_xpath
                used = [report.wrapper for report in result.wrappers if report.is_used]
                samples = (_make_sample_page(sample, documents, wrapper, (), name_xpath) for wrapper in used)
                result = replace(result, samples=tuple(filter(None, samples)))
                run.store.write_model(run.get_induction_file(plan.pattern.id, topic, task.round), result)
                continue
            pages, click_count = sample.read_topic_pages(topic, seeds, page_format)
            topic_sample = TopicSample(
                topic,
                plan.pattern,
                task.round,
                expand_pages(pages, seeds, click_count),
                sample.compute_click_rate_ratio(topic),
                partial(sample.read_further_pages, topic, pages, page_format),
            )
            batch.append(_SampledTopic(topic_sample, seeds, click_count))
            if sample.is_cache_full:
                _induce_topics(run, plan, sample, batch, page_format, values)
                batch.clear()
                sample.clear_cache()
        _induce_topics(run, plan, sample, batch, page_format, values)
        if task.step is Step.COMPARE_WORDINGS:
            _compare_wordings(run, plan, sample, page_format)
    return []


def _compare_wordings(run: Run, plan: PatternPlan, sample: PatternSample, page_format: PageFormat) -> None:
    rule_by_topic = {}
    for topic in (topic for topic in plan.topics if topic in plan.compared_wordings):
        result = run.store.read_model(run.get_induction_file(plan.pattern.id, topic, 1), InductionResult)
        for wrapper in (report.wrapper for report in reversed(result.wrappers) if report.is_used):
            rule_by_topic[topic] = wrapper.rule_text
    pages = (
        (topic, sample.read_clicked_pages(topic, page_format)) for topic in plan.compared_wordings if rule_by_topic
    )
    comparison = WordingComparison(clicks=tuple(compare_wordings(rule_by_topic, pages)))
    run.store.write_model(run.get_comparison_file(plan.pattern.id), comparison)


def _learn_format(run: Run, plan: PatternPlan, sample: PatternSample) -> PageFormat | None:
    """Write and return the format. If there is none, write the reason as the pattern's result."""
    rows = list(read_rows(run.store, run.get_entity_pages_file(plan.pattern.id), EntityPage, origin=_FEW_SHOT_ORIGINS))
    is_few_shot = any(row.origin is SeedOrigin.TEMPLATE for row in rows)
    pages, page_format = [] if is_few_shot else sample.read_labelled_pages(), plan.previous_format
    if is_few_shot:
        page_format = learn_few_shot_format(sample, rows, plan.method)
    elif not page_format or (
        pages and EntityNameExtractor(page_format).compute_accuracy(pages) < MIN_VALID_PAGE_FRACTION
    ):
        learned = learn_page_format(pages, sample.read_unvisited_pages(), sample.entities.find_main_keys, plan.method)
        if learned and plan.method.page_check:
            learned = replace(learned, index_page_keys=sample.find_index_pages(learned))
        page_format = learned or page_format
    if page_format:
        run.store.write_model(run.get_pattern_file(plan.pattern.id, FORMAT_FILE), page_format)
    else:
        note = "no element of the opened pages holds the queried entity's name; add aliases to the entity list"
        note = "no title or heading gives each page its own name; pass --examples" if is_few_shot else note
        run.store.write_model(run.get_extraction_file(plan.pattern.id, 1), ExtractionResult(note=note))
    return page_format


def _induce_topics(
    run: Run,
    plan: PatternPlan,
    sample: PatternSample,
    topics: Sequence[_SampledTopic],
    page_format: PageFormat,
    values: ValueInducer,
) -> None:
    # Pinned and revalidated wrappers need no features, so these are built on first use.
    get_features = cache(partial(build_shared_features, [topic.sample for topic in topics]))
    for topic_sample, seeds, sampled_count in topics:
        reports = set_source(_find_wrappers(run, plan, topic_sample, get_features), topic_sample)
        if not any(report.is_used and report.score.intent_log_odds >= 0 for report in reports):
            labelled = values.learn_from_pages(topic_sample.topic)
            if any(report.is_used for report in labelled):
                reports = [report.set_status(WrapperStatus.POPULAR) if report.is_used else report for report in reports]
            reports = [*labelled, *reports]
        wrappers = list({report.wrapper.id: report for report in reports}.values())
        samples = [
            _make_sample_page(
                sample, (page.page for page in topic_sample.pages), report.wrapper, seeds, page_format.name_xpath
            )
            for report in sorted(wrappers, key=lambda report: not report.is_used)[:_MAX_SAMPLE_PAGES]
            if report.status is not WrapperStatus.INVALID
        ]
        matched_count = sum(seed.clicks for page in topic_sample.pages for seed in page.seeds)
        result = InductionResult(
            wrappers=tuple(wrappers),
            sampled_click_count=sampled_count,
            matched_click_count=matched_count,
            note=_explain_missing_wrapper(wrappers, sampled_count, matched_count),
            samples=tuple(filter(None, samples)),
            url_equivalence=sample.url_equivalence or UrlEquivalence(),
            needs_link_index=_needs_link_index(sample.reader, plan, page_format, topic_sample, wrappers),
        )
        run.store.write_model(run.get_induction_file(plan.pattern.id, topic_sample.topic, topic_sample.round), result)


def _needs_link_index(
    reader: PageReader, plan: PatternPlan, page_format: PageFormat, sample: TopicSample, wrappers: list[WrapperReport]
) -> bool:
    used = tuple(report.wrapper.rule_text for report in wrappers if report.is_used)
    if not (used and plan.link_index):
        return False
    rules = ExtractionRules(format=page_format, rule_texts=used, link_index=plan.link_index)
    return ShardExtractor(reader, plan.pattern, rules).needs_link_index([page.page for page in sample.pages])


def _find_wrappers(
    run: Run, plan: PatternPlan, topic_sample: TopicSample, get_features: Callable[[], FeatureMatrix]
) -> list[WrapperReport]:
    """Return the pinned wrappers, else the revalidated previous ones, else newly learned ones."""
    corrections = read_corrections(run.store)
    if pins := _select_corrections(corrections.pinned, topic_sample):
        return [_score_pin(topic_sample, pin.xpath) for pin in pins]
    rejections = _select_corrections(corrections.rejected, topic_sample)
    if not plan.previous_format:
        return learn_wrappers(topic_sample, get_features, plan.method, rejections)
    previous = [
        report
        for report in plan.previous_wrappers
        if report.wrapper.topic == topic_sample.topic
        and all(report.wrapper.rule_text != rejection.xpath for rejection in rejections)
    ]
    accept_gains = run.read_request().force
    return (
        revalidate_wrappers(topic_sample, get_features, previous, plan.method, rejections, accept_gains)
        if previous
        else []
    )


def _select_corrections(corrections: Sequence[XPathCorrection], topic_sample: TopicSample) -> list[XPathCorrection]:
    """A pattern's text can change between runs, so a correction also applies wherever on its site it selects links."""
    pattern = topic_sample.pattern
    return [
        correction
        for correction in corrections
        if (make_topic_key(correction.topic), correction.site) == (make_topic_key(topic_sample.topic), pattern.site)
        and (correction.pattern == pattern.text or _selects_links(correction.xpath, topic_sample))
    ]


def _selects_links(xpath: str, topic_sample: TopicSample) -> bool | None:
    """Return None if `xpath` fails on a page, or selects something other than elements."""
    try:
        results = [page.page.root.xpath(parse_rule(xpath).xpath) for page in topic_sample.pages]
    except etree.XPathError, ValueError:
        return None
    is_valid = all(isinstance(result, list) and all(map(etree.iselement, result)) for result in results)
    return any(results) if is_valid else None


def _score_pin(topic_sample: TopicSample, xpath: str) -> WrapperReport:
    if _selects_links(xpath, topic_sample) is None:
        wrapper = make_wrapper(topic_sample.topic, topic_sample.pattern, xpath)
        return WrapperReport(wrapper=wrapper).set_status(WrapperStatus.INVALID)
    report = score_xpath(topic_sample, xpath, WrapperStatus.PINNED)
    return replace(report, score=replace(report.score, confidence=1.0))


def _explain_missing_wrapper(wrappers: list[WrapperReport], sampled_count: int, matched_count: int) -> str:
    if any(report.is_used for report in wrappers):
        return ""
    if wrappers and 2 * matched_count >= sampled_count:
        return f"the best wrapper was dropped: {wrappers[0].status.drop_reason}"
    if not sampled_count:
        return "no follow-up click was made on an entity's page"
    if 2 * matched_count < sampled_count:
        return (
            f"{matched_count:,} of {sampled_count:,} clicked URLs are links on their saved page; "
            "save the pages from the time of the log, after rendering if a script adds the links"
        )
    return f"its follow-up clicks ({matched_count:,}) do not show one list on two or more pages; add trails"


def _make_sample_page(
    sample: PatternSample, pages: Iterable[Page], wrapper: Wrapper, seeds: Sequence[Seed], name_xpath: str
) -> SamplePage | None:
    selector = ItemSelector(wrapper.rule_text)
    for page in pages if wrapper.source == "html" else ():
        ref = sample.refs.get(make_capture_key(page.url))
        if ref and ref.size <= _MAX_SAMPLE_PAGE_BYTES and selector.select_nodes(page):
            clicks = (seed for seed in seeds if seed.page_key == ref.key and seed.origin is SeedOrigin.CLICK)
            clicked = tuple(link_key for seed in clicks for link_key in seed.link_keys)
            if html := redact_page(page, wrapper.xpath, name_xpath, clicked):
                return SamplePage(wrapper=wrapper.id, url=strip_credentials(ref.url), html=html, clicked=clicked)
    return None
