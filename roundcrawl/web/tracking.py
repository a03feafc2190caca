"""Parameters that say who is visiting or where they came from, and never which page is meant."""

import re

_ALWAYS = (
    # Campaigns and clicks.
    r"utm_\w+|mtm_\w+|pk_(?:campaign|kwd|keyword|source|medium|content|cid|vid)|hsa_\w+|__hs(?:tc|sc|fp)|_hs(?:enc|mi)"
    r"|(?:fb|g|d|y|ys|tt|tw)clid|msclkid|gclsrc|[gw]braid|gad_(?:source|campaignid)|srsltid|_ga|_gl|igshid|li_fat_id"
    r"|mc_[ce]id|mkt_tok|oly_(?:anon|enc)_id|vero_(?:id|conv)|_openstat|s_kwcid"
    # Sessions, under names that only web frameworks use.
    r"|phpsessid|jsessionid|aspsessionid[a-z]*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid"
)
# These names also stand for a story, a search or a conference session. Only a long random token is taken for a
# visitor's session: `sid=12`, `session=2024-spring` and UUIDs, which often name content, stay.
_WITH_A_TOKEN = r"sid|sess|sessid|session|session[_-]?id"
_TOKEN = r"(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{24,}"

_IS_TRACKING = re.compile(
    rf"(?:amp;)?(?:(?:{_ALWAYS})(?:=.*)?|(?:{_WITH_A_TOKEN})={_TOKEN})", re.IGNORECASE | re.ASCII
).fullmatch
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)


def without_tracking(target: str) -> str:
    """A path and query without such parameters. The others keep their order and spelling."""
    path, mark, query = target.partition("?")
    if ";" in path:
        path = _PATH_SESSION.sub("", path)
    if not query:
        return path + mark
    kept = [parameter for parameter in query.split("&") if not _IS_TRACKING(parameter)]
    if len(kept) > query.count("&"):
        return f"{path}?{query}"
    return f"{path}?{'&'.join(kept)}" if any(kept) else path
