"""Links that begin or end a session, as their URLs and anchor texts show them."""

import re
from urllib.parse import unquote

from roundcrawl.web.urls import target_with_route

_OUT = (
    r"(?:log|sign)[-_ ]?(?:me[-_ ]?)?(?:out|off)|end[-_ ]?session|abmelden|ausloggen|(?:se[-_ ])?d[eé]connecter"
    r"|d[eé]connexion|cerrar[-_ ]?sesi[oó]n|uitloggen|afmelden|wyloguj(?: się)?|logga[-_ ]?ut|disconnetti"
)
_OUT_AS_TEXT = r"salir|sair|esci|выйти|выход|вийти|ログアウト|退出(?:登录)?|登出|注销|로그아웃"
_IN = r"(?:log|sign)[-_ ]?(?:in|on)|anmelden|einloggen|connexion|iniciar[-_ ]?sesi[oó]n|inloggen"
# A whole part of the URL, alone or after one word: /logout.php, ?do=logout and UserLogout, not /why-we-log-out.
_AS_PART = r"[/?&=:;](?:[a-z]{{1,12}}[-_.]?)?(?:{})(?:\.[a-z]{{2,6}})?/?(?:[?&=;]|$)"
_SIGN_OUT_URL = re.compile(_AS_PART.format(_OUT) + r"|/sessions?/(?:destroy|delete|end)\b|/(?:log|sign)out/", re.I)
_SIGN_IN_URL = re.compile(_AS_PART.format(_IN), re.I)
_SIGN_OUT_TEXT = re.compile(rf"\W*(?:{_OUT}|{_OUT_AS_TEXT})\W*(?:[(\[].*)?", re.I)
_SIGN_IN_TEXT = re.compile(rf"\W*(?:{_IN})\W*", re.I)


def says_sign_out(text: str) -> bool:
    return bool(_SIGN_OUT_TEXT.fullmatch(text))


def signs_out(url: str, text: str = "") -> bool:
    """Whether a link ends a session, to judge by its URL or its text."""
    return bool(_SIGN_OUT_URL.search(unquote(target_with_route(url)))) or says_sign_out(text)


def signs_in(url: str, text: str = "") -> bool:
    return bool(_SIGN_IN_URL.search(unquote(target_with_route(url))) or _SIGN_IN_TEXT.fullmatch(text))
