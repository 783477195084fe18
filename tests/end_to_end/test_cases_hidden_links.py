"""Whole runs on lists whose links a script would add."""

import json

from tests.support.web import Case


class TestCommentedList(Case):
    def render_songs(self, band):
        return f'<div class="deferred"><!-- {super().render_songs(band)} --></div>'


class TestListInEmbeddedJson(Case):
    def render_songs(self, band):
        tracks = [{"title": band.songs[index], "url": self.get_href(band, index)} for index in band.song_indices]
        return (
            f'<script id="__NEXT_DATA__" type="application/json">{json.dumps({"props": {"tracks": tracks}})}</script>'
        )


class TestUrlInOnclick(Case):
    def render_link(self, band, index):
        return f"""<a href="#" onclick="location.href='{self.get_href(band, index)}'">{band.songs[index]}</a>"""


class TestUrlInDataAttribute(Case):
    def render_link(self, band, index):
        return f'<span data-href="{self.get_href(band, index)}">{band.songs[index]}</span>'
