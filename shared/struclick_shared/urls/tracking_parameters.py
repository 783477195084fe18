"""URL parameters that identify a visitor or a campaign, and never select content."""

import re

_TRACKING_PARAMETER = re.compile(
    r"""(?:
        (?:utm|mtm|hsa|pf_rd|pd_rd|vero|oly|gad|matomo|piwik)_\w+
      | pk_(?:campaign|kwd|keyword|source|medium|content|cid)
      | (?:g|d|fb|y|ys|tw|tt)clid | msclkid | gclsrc | [gw]braid | srsltid | igsh(?:id)? | li_fat_id
      | _ga | _gl | _hsenc | _hsmi | __hs(?:tc|sc|fp) | hsctatracking | mc_[ce]id | mkt_tok | _openstat | _kx
      | s_kwcid | ef_id | cmpid | wt\.mc_id | xtor | spm | ref_ | ref_src | ref_url
      | _pos | _sid | _ss | _psq | highlight  # Shopify and Sphinx add these to search result links.
    )(?:=|\Z)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def list_content_parameters(query: str) -> list[str]:
    """Return the `name=value` pairs of `query` that are not tracking parameters, in their original order."""
    return [pair for pair in query.split("&") if pair and not _TRACKING_PARAMETER.match(pair)]


def clean_fragment(fragment: str) -> str:
    """Return `fragment` without a text directive (`:~:text=`), or "" if it holds campaign parameters."""
    fragment = fragment.partition(":~:")[0]
    return "" if fragment.startswith(("utm_", "xtor=")) and "=" in fragment else fragment
