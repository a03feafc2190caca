"""The names in a line that credits authors, such as `By Ann Lee and Bo Berg, staff writers`."""

# ruff: noqa: RUF001, since the patterns are in several scripts

import re

from roundcrawl.extract.facts.moments import DAY

_LONGEST_LINE, _MOST_WORDS = 300, 6
# "Von" and "Di" also begin names, so a word of this list goes only where a whole name is left.
_BY = (
    "by|von|par|por|di|door|av|af|od|от|przez|από|oleh|de|γράφει [οη]|του|της|بقلم|كتبت?|מאת|bởi|โดย|автор|teksti"
    "|napsala?|napisa[lł]a?"
)
_WRITTEN = (
    r"geschrieben|verfasst|veröffentlicht|erstellt|ein (?:kommentar|\w*beitrag|artikel|bericht)|text|scritto|pubblicato"
    r"|a cura|skr[ei]ve[nt]|publi[cs]er\w+|scris|publicat|napisan\w|opublikowan\w|dodan\w|ditulis|diposting|viết|đăng"
)
_AUTHOR = (
    r"authors?|aut(?:eur|or|ore|rice|ori?us|orė)(?:in|en|a|es|s|ka|zy)?|а[ву]тор\w{0,2}(?: \w+)?|te(?:x|ks|s)t[eoi]?"
    r"|текст|yaza[rn]|szerző|írta|penulis|kirjoittaja|forfatter|författare|piše|пише|tác giả|συντάκτης|κείμενο"
    r"|ρεπορτάζ|الكاتب|نویسنده|लेखक|লেখক|ผู้เขียน"
)
# What else is done "by" somebody or something:
_NO_WRITING = (
    "[fp]h?oto|image|picture|illustr|sponsor|power|present|review|edit|translat|fact|design|support|sort|filter|shop"
    "|brows|search|sold|order"
)
# In scripts without spaces:
UNSPACED_CREDIT = re.compile(
    r"(?<!\w)(?:作者|记者|記者|撰文|著者|筆者|執筆者?|投稿者|ライター|文|글|작성자|글쓴이)\s*[:：/／｜|＝=]"
    r"|(?<!\w)(?:本报)?记者 |^記者(?=\w{2,4}／)|^(?=\w{2,4} 기자(?!\w))"
)
CREDIT = re.compile(
    rf"(?:(?!{_NO_WRITING})(?:\w+ ){{1,4}}(?:by|por|par|door)\b:?|by\b:?|(?:{_WRITTEN}) (?:{_BY}|da)\b:?"
    rf"|(?:{_AUTHOR}) ?:|(?:{_BY})(?::| (?=\S+ \S))|(?=\S+ \S+ tarafından)|{UNSPACED_CREDIT.pattern})\s*",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"\s*(?:[;|/／｜·•、，\n]|\s[-–—]\s)\s*")
_AND = re.compile(r",? (?:and|und|et|y|e|en|och|og|ja|i|и|та|και|ve|és|dan|a|&) |\s*,\s*", re.IGNORECASE)
_ASIDE = re.compile(
    r"\([^()]*\)|（[^（）]*）|https?://\S+|www\.\S+|\S*@\S+| (?:기자|tarafından)(?!\w).*|(?<=\w)／\w*報導"
    r"|,? (?:[FP]h?oto|Bild)\w*:.*"
    r"|\s(?:on|am|le|el|op|il|em|den|dnia|pada)\s(?:\w+,? )?[\d|].*|(?<=[|·•] )\w+,? \|.*"
)
_PLACE = re.compile(r"^(\S+ \S+) (?:in|avec) .*")  # a section, a town or an agency after a whole name
_NO_NAME = re.compile(
    r"\b(?:authors?|unknown|anonymous|null|none|undefined|posts|posted|published|updated|follow|share|comments?"
    r"|read more|about|category|profile|ago|by)\b|\d[:. ]| \d|[{}<>?!:：]|^[\W\d]*$",
    re.IGNORECASE,
)
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|[ck]orrespondent|contributor|columnist|manager|director|founder|ceo|team)s?\b"
    r"| (?:at|of|for) ",
    re.IGNORECASE,
)


def read_names(line: str) -> list[str]:
    """Return the names, without the words that introduce them and the roles that follow them."""
    if len(line := line.strip()) > _LONGEST_LINE:
        return []
    names = []
    for part in _SEPARATOR.split(_without_credit(_ASIDE.sub(" ", DAY.sub("|", line)).strip())):
        whole = _PLACE.sub(r"\1", _without_credit(" ".join(part.split())).strip(" ,"))
        pieces = _AND.split(whole)
        # A single word is no name of its own in "Lee, Ann", "Ann Lee, PhD" or "Food and Drug Administration".
        if " " in pieces[0] and ("," in whole or " " in pieces[-1]):
            names += [piece for piece in pieces if " " in piece]
        else:
            names.append(whole)
    names = [name for name in names if not _NO_NAME.search(name) and name.count(" ") < _MOST_WORDS]
    return names[:1] + [name for name in names[1:] if not _ROLE.search(name) or _ROLE.search(names[0])]


def _without_credit(line: str) -> str:
    return line[credit.end() :] if (credit := CREDIT.match(line)) else line
