"""Common nouns for types of entity, so that a category named `film` is also recognized as "movie" or "电影"."""

from struclick_shared.text.intents import make_intent_key
from struclick_shared.text.names import UNSPACED_CHARACTER, split_words

# Each line has the singular nouns of one type. After a colon come its subtypes.
_ENTITY_TYPES = """
    film movie película filme фильм 电影 電影 影片 映画 영화
    series serie сериал 电视剧 電視劇 드라마: show anime sitcom drama
    book libro livre livro buch книга 图书 书籍: novel roman 小说 小説
    song canción chanson canção песня 歌曲 노래: single
    album альбом 专辑 アルバム 앨범
    band banda группа 乐队 バンド: group groupe singer rapper
    game videogame juego jogo jeu spiel игра 游戏 ゲーム 게임
    recipe receta recette receita ricetta rezept рецепт 菜谱 レシピ
    restaurant restaurante ristorante ресторан 餐厅 レストラン: cafe bar
    company empresa entreprise unternehmen компания 公司 会社: corporation brand
    university universidad université universität университет 大学: college
    actor acteur schauspieler актер 演员 俳優 배우: actress actriz actrice schauspielerin актриса
    person persona personne 人物: actor actress singer musician author writer director politician athlete player
    artist artista artiste künstler: band singer musician rapper painter 歌手
    place lugar lieu ort 地点: attraction landmark 景点
"""


def _make_key(noun: str) -> str:
    return make_intent_key(split_words(noun))


_ROWS = [[part.split() for part in line.partition(":")[::2]] for line in _ENTITY_TYPES.strip().splitlines()]
_ROW_BY_KEY = {_make_key(noun): row for row in _ROWS for noun in row[0]}


def get_head_noun(category: str) -> str:
    """Return the last word of `category`, or all its characters if they have no spaces between words."""
    words = split_words(category)
    return "".join(words) if all(map(UNSPACED_CHARACTER.match, words)) else words[-1]


def list_type_synonyms(noun: str) -> list[str]:
    """Return all nouns of the type that `noun` names, in the singular or the plural; none for an unknown type."""
    return _ROW_BY_KEY.get(_make_key(noun), [[], []])[0]


def list_subtypes(noun: str) -> list[str]:
    """Return nouns that state the type of some entities only, and may also be intents: "director" for "person"."""
    return _ROW_BY_KEY.get(_make_key(noun), [[], []])[1]
