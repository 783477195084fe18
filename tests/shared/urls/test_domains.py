from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList

from struclick_shared.urls.domains import get_site


def test_the_site_follows_every_rule_of_the_public_suffix_list():
    rules = [line for line in Path(PSLFILE).read_text("utf-8").splitlines() if line and not line.startswith("//")]
    suffixes = [rule.lstrip("!").replace("*", "any").encode("idna").decode() for rule in rules if rule.isascii()]
    whole_list = PublicSuffixList()
    for host in [*(f"a.b.{suffix}" for suffix in suffixes), "a.b.example", "a.b.xn--55qx5d.cn"]:
        assert get_site(f"{host}/page") == whole_list.privatesuffix(host)
