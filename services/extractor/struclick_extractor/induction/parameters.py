"""The learner's tuned constants. Penalties, scores and log-odds are in nats; a share is a fraction from 0 to 1."""

from typing import NamedTuple

MEGABYTE = 1 << 20


class PageBudget(NamedTuple):
    """A sample ends at `max_pages`, or at `max_bytes` once it has `min_pages`."""

    max_pages: int
    max_bytes: int
    min_pages: int = 12


class ClickBudget(NamedTuple):
    """A click's value falls with their count, and time grows with the pages' size, so the product is limited."""

    min_clicks: int
    min_pages: int
    max_click_byte_product: int


class SamplingParameters(NamedTuple):
    name_pages: PageBudget = PageBudget(80, 2 * MEGABYTE, min_pages=40)
    classifier_pages: PageBudget = PageBudget(120, 2 * MEGABYTE, min_pages=30)
    clicked_pages: PageBudget = PageBudget(150, 20 * MEGABYTE)
    unseeded_candidates: PageBudget = PageBudget(100, MEGABYTE)
    max_unseeded_pages: int = 24
    compared_pages: PageBudget = PageBudget(24, 3 * MEGABYTE, min_pages=16)  # For each wording.
    popular_pages: PageBudget = PageBudget(40, 3 * MEGABYTE, min_pages=16)  # Added for the baseline's clicks.
    baseline_pages: PageBudget = PageBudget(120, 24 * MEGABYTE)  # The pages of the sample that the baseline uses.
    further_pages: PageBudget = PageBudget(150, 16 * MEGABYTE)  # Parsed only to count their clicks on a list.
    item_seeded_pages: PageBudget = PageBudget(50, 2 * MEGABYTE)
    scan_batch: PageBudget = PageBudget(20, 8 * MEGABYTE)
    max_scanned_pages: int = 1500  # Searched for the items of other sites or of a publication.
    own_clicks: ClickBudget = ClickBudget(40, 16, 300 * MEGABYTE)  # The pages that a topic adds to the sample.
    shared_clicks: ClickBudget = ClickBudget(60, 24, 2400 * MEGABYTE)  # The pages of the sample that a topic uses.
    large_page_bytes: int = 2 * MEGABYTE  # Larger pages are skipped if `min_small_pages` others remain.
    min_small_pages: int = 12
    max_excess_bytes: int = 12 * MEGABYTE  # Beyond `max_bytes`, to reach `min_pages`.
    max_url_shapes: int = 8
    max_cached_bytes: int = 48 * MEGABYTE  # Of HTML whose trees are in memory, apart from one topic's pages.


class NameParameters(NamedTuple):
    voting_pages: int = 30
    fallback_voting_pages: int = 10
    fallback_accuracy: float = 0.8  # Below this accuracy, all elements are tried and not only titles and headings.
    min_accuracy: float = 0.25
    min_relative_accuracy: float = 0.95  # Of a finalist, relative to the best rule.
    max_rules: int = 60
    max_mentions: int = 12
    max_fallback_rules: int = 2
    min_layout_pages: int = 3
    min_template_headings: int = 2  # With fewer, a page's template does not show that it is an entity page.


class ItemNameParameters(NamedTuple):
    max_links_per_page: int = 12
    max_item_elements: int = 60
    max_layouts: int = 3
    min_layout_share: float = 0.6  # Of the most frequent slot's items, for a slot to be their name.
    min_diversity: float = 0.25  # Distinct texts for each item. A slot with fewer repeats itself.
    min_agreement: float = 0.8  # The share of the items for which a property of a slot must hold.
    max_badge_texts: int = 3  # For a formatting element without a class, which is usually part of the name.
    min_decorated_items: int = 3
    min_prefixed_names: int = 20
    min_slug_length: int = 4


class ForeignRowParameters(NamedTuple):
    max_links_per_page: int = 30
    min_pages: int = 3
    min_caption_page_share: float = 0.3
    seed_rate_ratio: float = 0.1  # Of a foreign row, relative to an item.
    # Markup that declares a row to be foreign suffices, unless the seeds contradict it.
    min_evidence: frozendict[str, float] = frozendict(
        declared=-5.0, decoy=-1.0, hidden=1.0, inert=1.0, caption=1.0, other=3.0
    )


class ClassifierParameters(NamedTuple):
    min_entity_pages: int = 4
    min_entity_pages_to_forbid: int = 25
    min_template_share: float = 0.9  # Of the entity pages, for a feature to be part of their template.
    min_other_template_pages: int = 3
    foreign_similarity: float = 0.5
    suspect_similarity: float = 0.87
    max_required_p_value: float = 2e-3
    max_forbidden_p_value: float = 1e-4
    false_exclusion_cost: int = 5  # In correctly excluded pages.
    min_unnamed_share: float = 0.2  # Excluding only unnamed pages just saves time, so it must exclude this many.
    min_relative_utility: float = 0.9
    max_features: int = 4


class SeedParameters(NamedTuple):
    linear_click_weight: float = 8.0  # A page's total click weight grows logarithmically above this.
    click_cap_factor: int = 3  # A link's clicks count up to this times (1 + the other clicks on its page).
    item_weight_per_page: float = 3.0
    max_item_seeds_per_page: int = 60


class FeatureParameters(NamedTuple):
    max_conditions: int = 400
    max_baseline_headings: int = 30
    max_seeds: int = 1200
    min_unusual_support: float = 0.08  # Share of the seeded pages.
    max_href_conditions: int = 14
    min_href_support: float = 0.15
    max_name_conditions: int = 300
    textless_node_weight: float = 1.25  # If an image and a text link to one item, the text is the better name.
    common_name_page_share: float = 0.7
    min_common_name_pages: int = 4
    boilerplate_node_share: float = 0.85


class PenaltyParameters(NamedTuple):
    by_kind: frozendict[str, float] = frozendict({
        "label": 2.0, "word": 2.6, "tag": 2.4, "class": 2.2, "stem": 2.2, "attribute": 2.3, "id-word": 2.9,
        "position": 5.0, "path": 2.3, "href-start": 1.6, "href-part": 1.9, "text": 1.5, "name": 3.5, "name-part": 3.0,
    })  # fmt: skip
    by_relation: frozendict[str, float] = frozendict({
        "after": 0.0, "first": 0.1, "lead": 0.3, "colon": 0.3, "wrapped": 0.5, "beside": 1.0, "tail": 1.2,
        "column": 0.6, "column-end": 0.7, "labelled": 0.0, "reference": -0.5,
    })  # fmt: skip
    non_heading: frozendict[str, float] = frozendict(label=2.0, word=3.5)  # Nearby text often matches by chance.
    negation: float = 0.8
    negated_label: float = 1.5
    table_column: float = -2.0
    undelimited_href: float = 1.5
    path_step: float = 0.2
    generated_value: float = 1.5
    intent_word: float = -0.8
    intent_head_word: float = -1.5
    missing_on_unseeded_pages: float = 2.0
    broad_label: float = 3.0
    broad_label_node_share: float = 0.45  # Of the nodes on the label's pages. Such a label does not name a list.


class SearchSettings(NamedTuple):
    list_shares: tuple[float, ...]  # Hypotheses for the list's share of the seeds, the likeliest first.
    is_on_every_page: bool  # If true, a seeded page without the list counts against the rule.
    min_retained_share: float  # Of a rule's seed weight, after adding a condition.
    beam_width: int


class SearchParameters(NamedTuple):
    main_list: SearchSettings = SearchSettings((0.6, 0.8), True, 0.3, 8)
    minority_list: SearchSettings = SearchSettings((0.35, 0.15, 0.6, 0.8), True, 0.15, 8)
    popular_list: SearchSettings = SearchSettings((0.25, 0.08), False, 0.1, 2)
    secondary_list: SearchSettings = SearchSettings((0.12, 0.55), False, 0.0, 3)
    max_depth: int = 6
    extra_rescored_rules: int = 2
    estimate_size_exponents: tuple[float, ...] = (1.0, 0.4)  # A list's size matters less if its decay is steep.
    decays: tuple[float, ...] = (0.0, 0.65, 1.3, 2.5)
    uniform_list_share: float = 0.15  # Of a list's clicks, whatever its decay.
    fitted_list_shares: tuple[float, float, int] = (0.1, 0.95, 18)  # Start, stop and count.


class BaselineParameters(NamedTuple):
    iterations: int = 25
    prior_weight: float = 0.5  # In seeds, for each distribution of the mixture.
    max_surplus_depth: int = 3
    popular_condition_bonus: float = 1.5
    max_popular_lists: int = 4
    min_popular_list_score: float = 4.0
    max_weight_factor: float = 1.3  # Of a popular list's weight for a topic, relative to that in the baseline's clicks.
    min_clicks: float = 15.0
    min_list_page_clicks: float = 4.0  # Of the baseline, on the pages that have a list.
    min_bare_name_clicks: float = 30.0  # With fewer, a list's click rate is also compared with other intents'.
    max_page_clicks: float = 40.0
    min_popular_rate_ratio: float = 0.3  # A list is popular if its baseline rate is this share of the topic's rate.
    max_other_list_overlap: float = 0.3
    min_duplicate_share: float = 0.6  # Of a list's seeds whose URLs a popular list has too, for the two to be one.
    min_label_overlap: float = 0.35
    min_labelled_rate: float = 0.25  # Of the topic's clicks, for a label to replace a significant surplus.
    label_evidence: float = 6.0
    min_significant_difference: float = 2.0
    min_claim_evidence: float = 1.0
    min_dilution_loss: float = 5.0
    claim_weight: float = 3.0
    max_claimed_share: float = 0.5  # Of a topic's clicks on two lists, that another intent's list gets by mistake.
    min_claimant_rate: float = 0.18  # Of another intent's clicks, on a list that it asks for.
    min_division_difference: float = 3.5  # Many splits of a list are tested, so one differs by chance.
    other_intent_evidence: float = -9.0
    min_locating_evidence: float = 1.0


class RefinementParameters(NamedTuple):
    max_splits: int = 2
    split_prior: float = -2.0  # Log-odds that two differently labelled lists are one, if one rule selects both.
    min_split_share: float = 0.5
    min_split_page_share: float = 0.7
    min_heading_split_share: float = 0.3
    min_retained_seed_share: float = 0.7  # After excluding a section that another intent asks for.
    min_foreign_section_share: float = 0.03
    min_labelled_seed_share: float = 0.35
    min_labelled_node_share: float = 0.97
    min_broad_label_share: float = 0.2  # Of a broad label's nodes, that the list must have to be anchored on it.
    min_href_split_page_share: float = 0.2
    max_anchor_growth: float = 1.5  # Of a list's size, if a label replaces another condition.
    max_shape_conditions: int = 2
    min_shape_seeds: int = 5
    min_shape_seed_share: float = 0.93
    max_shape_loss: float = 0.5
    min_label_coverage: float = 0.3  # Of the links under a label, that a list must have for the label to name it.
    min_common_label_share: float = 0.8
    min_label_excess: float = 1.5  # The links under a label that other lists have too, relative to a list's own label.
    labelled_list_bonus: float = 3.0  # A rule without a label also selects links on the pages that lack the list.
    max_restart_growth: float = 2.5  # Of a list's size on its pages. A long tail of rows has little effect on a score.
    decisive_split_log_odds: float = -6.0  # Among splits with lower log-odds, a title with the most seeds wins.
    titled_list_bonus: float = 0.12  # As a share of the score.
    max_page_filter_gain: float = 3.0
    max_secondary_lists: int = 4
    min_unrelated_part_pages: int = 3  # With seeds, for a part whose label has no word of the list's.
    min_secondary_score: float = 2.0
    reused_condition_penalty: float = 0.3
    union_prior: float = -8.0  # Log-odds that two differently labelled lists are one, if each needs its own rule.
    min_href_share: float = 0.8  # Of the nodes of a list and of its layout variant, for a form of `href`.
    min_href_click_ratio: float = 0.4
    min_truncated_pages: int = 5
    min_fixed_size_share: float = 0.9


class EquivalenceFeatures(NamedTuple):
    """Evidence that two node sets are parts of one list. `induction.list_equivalence` computes it."""

    shared_page_evidence: float = 0.0  # Log-likelihood ratio of the seeds on pages that have both sets.
    exclusive_page_evidence: float = 0.0  # The same on pages that have only the second set.
    alternative_label_agreement: float = 0.0  # For sets that seldom share a page: 1 if a label word is shared, else -1.
    continuation: float = 0.0  # For a lead item or the rest of a section: 1 if it is clicked enough, else -1.
    is_unlabelled: float = 0.0
    unlabelled_prior: float = 0.0
    shares_intent_word: float = 0.0
    shares_other_word: float = 0.0
    shared_word_prior: float = 0.0
    different_label_prior: float = 0.0
    only_main_matches_intent: float = 0.0
    other_matches_intent: float = 0.0
    has_different_hrefs: float = 0.0
    has_no_common_label: float = 0.0


class EquivalenceParameters(NamedTuple):
    weights: EquivalenceFeatures = EquivalenceFeatures(
        shared_page_evidence=1.0,
        exclusive_page_evidence=1.0,
        alternative_label_agreement=1.0,
        continuation=20.0,
        is_unlabelled=2.0,
        unlabelled_prior=0.5,
        shares_intent_word=4.0,
        shares_other_word=1.0,
        shared_word_prior=0.25,
        different_label_prior=1.0,
        only_main_matches_intent=-5.0,
        other_matches_intent=4.0,
        has_different_hrefs=-3.0,
        has_no_common_label=-4.0,
    )
    competitor_shares: tuple[float, ...] = (0.02, 0.05, 0.1, 0.17, 0.25, 0.35)
    exclusive_competitor_shares: tuple[float, ...] = (0.1, 0.17, 0.25, 0.35)
    exclusive_click_penalty: float = 0.7  # Searchers seldom click at all on a page that lacks their list.
    main_share_range: tuple[float, float] = (0.4, 0.8)
    part_click_ratios: tuple[float, ...] = (0.35, 0.6, 1.0, 1.5)
    click_ratio_prior_weight: float = 0.5
    min_lead_click_ratio: float = 0.7
    min_continuation_click_ratio: float = 0.2
    min_distinctive_share: float = 0.6
    max_distinctive_other_share: float = 0.2
    min_common_label_share: float = 0.9
    max_alternative_overlap: float = 0.25
    label_penalty_tolerance: float = 0.05
    max_specific_word_spellings: int = 4
    max_surplus_evidence: float = 6.0  # Beyond what outweighs the prior.


class EvaluationParameters(NamedTuple):
    chance_evidence: float = 3.5  # What the best of many rules finds in random clicks, without its penalty.
    penalty_weight: float = 0.25
    per_seed_penalty: float = 0.04  # For each seed above `unpenalized_seed_weight`: real noise fits no model exactly.
    unpenalized_seed_weight: float = 40.0
    min_share: float = 0.3  # Of the seed weight on the pages that have the list.
    min_coverage: float = 0.2  # Of all seed weight.
    min_share_with_baseline: float = 0.1  # Replaces both where the baseline's clicks can be compared.
    min_unlabelled_share: float = 0.2  # Beyond the list's share of the links, if there are no bare names to compare.
    selection_penalty_weight: float = 0.5  # For a list that was found by its surplus over the baseline.
    max_selection_penalty: float = 4.0  # Without bare names, whose clicks give a far stronger test.
    large_sample_penalty: float = 0.8  # Times the logarithm of the clicks over `unpenalized_seed_weight`.
    main_list_rates: tuple[float, float] = (0.25, 0.33)  # Baseline rates over which the selection penalty falls to 0.
    max_contrary_evidence: float = 4.0  # Of a site's own clicks, against a list that has another site's items.
    min_open_log_odds: float = -4.0  # Between these log-odds of the intent, further pages' clicks are read.
    max_open_log_odds: float = 6.0
    min_click_rate_ratio: float = 2.0
    intent_log_odds_offset: float = 1.5  # The prior is lower than the true one, because a wrong answer costs more.
    error_rate_per_nat: float = 0.002  # Of a wrapper's penalty.
    error_rate_per_exception: float = 0.022
    min_dominant_share: float = 0.45
    min_leading_share: float = 0.35  # For `dominant_list_evidence`.
    dominant_list_evidence: float = 2.5  # Other intents' searchers also click a list by mistake, unlike a bare name's.
    min_hits: int = 3
    sufficient_hits: int = 6
    min_coverage_with_few_hits: float = 0.6
    compared_pages: int = 40  # Checked for a list that repeats.


class LearnerParameters(NamedTuple):
    sampling: SamplingParameters = SamplingParameters()
    names: NameParameters = NameParameters()
    item_names: ItemNameParameters = ItemNameParameters()
    foreign_rows: ForeignRowParameters = ForeignRowParameters()
    classifier: ClassifierParameters = ClassifierParameters()
    seeds: SeedParameters = SeedParameters()
    features: FeatureParameters = FeatureParameters()
    penalties: PenaltyParameters = PenaltyParameters()
    search: SearchParameters = SearchParameters()
    baseline: BaselineParameters = BaselineParameters()
    refinement: RefinementParameters = RefinementParameters()
    equivalence: EquivalenceParameters = EquivalenceParameters()
    evaluation: EvaluationParameters = EvaluationParameters()


PARAMETERS = LearnerParameters()
