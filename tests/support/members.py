"""A simulated site for members, with a login form, a token against forgery, and sessions that it can end."""

from hashlib import sha1
from urllib.parse import parse_qsl, quote

from tests.simweb.model import Reply
from tests.simweb.pages import article, redirect

PASSWORD = "s3cret & sound"
ENVIRONMENT = {"MEMBER": "ada", "MEMBER_PASSWORD": PASSWORD}
NOTES = [f"/note/{word}" for word in ("ash", "bay", "box", "elm", "fig", "fir", "oak", "yew")]
SIGN_OUT = '<a href="/account?do=logout">Leave</a> <a href="/bye">Sign out</a>'


class Members:
    """`turn_away` answers a request without a session. `desk` is the site with the form."""

    def __init__(self, site, turn_away="redirect", *, desk=None, session_pages=100, closed=(), action="/session"):
        self.site, self.desk = site, desk or site
        self.sessions, self.posts = {}, []
        self._turn_away, self._session_pages, self._closed, self._action = turn_away, session_pages, closed, action
        site.fallback = self._page
        site.pages |= {"/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}
        self.desk.pages |= {"/door": self._form, "/session": self._check}

    def settings(self, **more):
        fields = {"name": "MEMBER", "word": "MEMBER_PASSWORD"}
        return {"host": self.site.host, "login": {"url": self.desk.url("/door"), "fields_from_env": fields}} | more

    def urls(self):
        return {self.site.url(target) for target in ("/", *NOTES)}

    def _form(self, _=None):
        form = f"""<form action="/search"><input name="name"></form>
            <form method="post" action="{self._action}"><input type="hidden" name="token" value="t&amp;1">
            <input name="name"><input name="word" type="password"><button name="go" value="1">Enter</button></form>"""
        return Reply(form, headers={"Set-Cookie": "token=1"})

    def _check(self, request):
        self.posts.append(sent := dict(parse_qsl(request.body.decode())))
        expected = {"token": "t&1", "name": "ada", "word": PASSWORD, "go": "1"}
        if sent != expected or "token=1" not in request.headers.get("cookie", ""):
            return self._form()
        session = sha1(f"{self.site.host}{len(self.posts)}".encode()).hexdigest()
        self.sessions[session] = self._session_pages
        reply = redirect(self.site.url("/"), 303)
        domain = "" if self.desk is self.site else f"; Domain={self.site.host.partition('.')[2]}"
        reply.headers["Set-Cookie"] = f"member={session}; Path=/{domain}"
        return reply

    def _page(self, request):
        cookie = request.headers.get("cookie", "")
        session = next((each for each, left in self.sessions.items() if left and each in cookie), None)
        if session is None:
            return {
                "redirect": redirect(self.desk.url(f"/door?next={quote(request.target, safe='')}"), 302),
                "form": self._form(),
                "403": Reply("", 403),
                "link": Reply('<h1>Members only</h1><a href="/door">Log in</a>'),
            }[self._turn_away]
        if request.target in self._closed:
            return Reply("", 403 if request.target == self._closed[0] else 401)
        self.sessions[session] -= 1
        shown = f'<script>session = "{session}"</script><!-- {quote(PASSWORD, safe="")} -->{SIGN_OUT}'
        page = article(self.site.host + request.target, [*self._closed, *NOTES]) + shown
        return Reply(page, headers={"Set-Cookie": f"member={session}; Path=/"} if self.desk is self.site else {})
