"""The browser alone, in real Chromium: time, what counts as content, scrolling, presses, and what it keeps apart."""

import asyncio
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import aclosing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from roundcrawl.errors import CrawlError
from roundcrawl.render.browser import Browser
from roundcrawl.render.jobs import BrowserResponse, Job, Navigation, Rendered, RenderFailure
from roundcrawl.settings import Settings
from tests.support.programs import require

CLOCK = 1_700_000_000
SITE = "https://app.test"
FILLER = "<header>A header with so many words that the page is not taken for an empty one.</header>"
TYPES = {".js": "text/javascript", ".html": "text/html"}


class App:
    """A page, the files that it can ask for, and what it has asked for."""

    def __init__(self, code="", body="", files=None, url=f"{SITE}/", click=()):
        html = f"<!doctype html><meta charset=utf-8><body>{FILLER}<main id=app></main>{body}<script>{code}</script>"
        self.job = Job(
            url, BrowserResponse(200, {"content-type": "text/html"}, html.encode()), CLOCK, self.answer, click
        )
        self.files, self.requests = files or {}, []

    async def answer(self, request):
        self.requests.append(request)
        path = urlsplit(request.url).path
        found = self.files.get(path)
        found = await found() if callable(found) else found
        if isinstance(found, str):
            return BrowserResponse(200, {"content-type": TYPES.get(Path(path).suffix, "text/plain")}, found.encode())
        return found


def words(result):
    assert isinstance(result, Rendered), result
    return re.sub(r"(?s)<(script|header)\b.*?</\1>|<.*?>", " ", result.html.decode()).split()


@pytest.fixture(scope="module")
def shared():
    require("chromium")
    with asyncio.Runner() as runner:
        browser = Browser(Settings(render="auto", render_seconds=120))
        yield runner, browser
        runner.run(browser.aclose())


@pytest.fixture
def render(shared):
    runner, browser = shared
    return lambda app: runner.run(browser.render(app.job))


WAITS = {
    "timer": "app.append('Soon'); setTimeout(done, 3500)",
    "debounce": "const end = Date.now() + 900, look = () => new Date() < end ? setTimeout(look, 50) : done(); look()",
    "frames": "const end = 1500, draw = at => at < end ? requestAnimationFrame(draw) : done(); draw(0)",
    "idle": "requestIdleCallback(done)",
    "transition": "app.style = 'opacity: 0'; app.offsetTop; app.style = 'transition: 9s'; app.ontransitionend = done",
    "in view": "new IntersectionObserver(([mark]) => mark.isIntersecting && done()).observe(app)",
    "worker": "const worker = new Worker('/worker.js'); worker.onmessage = done; worker.postMessage(1)",
    "silent worker": "done(); const worker = new Worker('/second.js'); setInterval(() => worker.postMessage(1), 900)",
    "reload": "sessionStorage.seen ? done() : (sessionStorage.seen = 1, location.reload())",
    "reloads": "done(); setTimeout(() => location.reload(), 500)",
    "restless frame": "done(); document.body.append(Object.assign(document.createElement('iframe'), {src: '/f.html'}))",
    "image": "Object.assign(new Image(), {onload: done, src: '/splash.png'})",
    "service worker": """const workers = navigator.serviceWorker;
        workers.register('/second.js').then(() => workers.ready).then(() => workers.controller && done())""",
    "first screen": "app.append('Hi '.repeat(99)); setTimeout(() => app.innerText = 'x', 3e3); setTimeout(done, 7e3)",
    "empty main": "setTimeout(done, 15000)",
    "skeleton": "app.innerHTML = 'Prices<div aria-busy=true></div>'; setTimeout(done, 15000)",
    "skeleton by its class": "app.innerHTML = 'Prices<div class=MuiSkeleton-root></div>'; setTimeout(done, 15000)",
    "decoded image": "Object.assign(new Image(), {src: '/splash.png'}).decode().then(done)",
    "import": "import('/first.js').then(done)",
    "database": """let left = 4;
        const open = () => indexedDB.open('a' + left).onsuccess = () => left-- ? open() : done(); open()""",
    "digest": "crypto.subtle.digest('SHA-256', new Uint8Array(1e8)).then(done)",
    "loading": "app.innerHTML = '<p>Loading…</p>'; setTimeout(done, 20000)",
    "integrity": """document.head.append(Object.assign(document.createElement('link'),
        {rel: 'stylesheet', href: '/a.css', integrity: 'sha256-' + 'A'.repeat(43) + '=', onload: done}))""",
    "slow answer": "const late = setTimeout(() => done = () => {}, 500); fetch('/slow').then(() => done())",
    "unread answer": "fetch('/large').then(() => setTimeout(done, 500))",
    "ticker": "done(); setInterval(() => document.querySelector('header').append(Date.now()), 100)",
    "busy": "done(); const {port1, port2} = new MessageChannel(); (port1.onmessage = () => port2.postMessage(0))()",
    "dialog": "alert(1); confirm(2); prompt(3); print(); done()",
}


@pytest.mark.parametrize("case", WAITS)
def test_a_page_is_read_once_it_is_finished(render, case):
    files = {
        "/worker.js": "onmessage = () => fetch('/slow').then(() => setTimeout(() => postMessage(1), 50))",
        "/first.js": "import './second.js'",
        "/second.js": "",
        "/f.html": "<script>location.reload()</script>",
        "/slow": lambda: asyncio.sleep(0.3, "late"),
        "/large": "x" * 5_000_000,
    }
    assert words(render(App(f"let done = () => app.innerText = 'Done'; {WAITS[case]}", files=files))) == ["Done"]


def test_urls_that_carry_the_time_or_chance_repeat_and_pollers_ask_once(render):
    def asked():
        code = """
            fetch('/a?_=' + Date.now());
            fetch('/b?' + crypto.randomUUID());
            setInterval(() => fetch('/c?r=' + Math.random()), 300);
            const poll = () => fetch('/d').finally(poll); poll();
            const xhr = new XMLHttpRequest();
            (xhr.onloadend = () => { xhr.open('GET', '/e'); xhr.send() })();
            app.append(new Date().getUTCFullYear())"""
        app = App(code)
        assert words(render(app)) == ["2023"]
        return sorted(request.url for request in app.requests)

    first = asked()
    assert first == asked()
    assert len(first) == 5 and first[0].startswith(f"{SITE}/a?_={CLOCK}")


def test_shadow_roots_and_frames_of_the_same_origin_are_content(render):
    body = """<x-card id=card><b slot=last>four</b><i>two</i><u slot=nowhere>unshown</u></x-card>
        <div><template shadowrootmode="closed">five</template></div><noscript>Turn on scripts</noscript>
        <iframe src=/inner/frame.html></iframe><iframe src=https://other.test/inner/frame.html></iframe>"""
    code = """const root = card.attachShadow({mode: 'closed'});
        root.innerHTML = '<p>one</p><slot></slot><slot name=unused><p>three</p></slot><slot name=last></slot>'"""
    frame = "<a href=next>six</a><script>setTimeout(() => document.body.append('seven'), 900)</script>"
    result = render(app := App(code, body, {"/inner/frame.html": frame}))
    assert words(result) == ["one", "two", "three", "four", "five", "six", "seven"]
    assert f'href="{SITE}/inner/next"' in result.html.decode()
    assert [(request.kind, request.url) for request in app.requests] == [("frame", f"{SITE}/inner/frame.html")]


ROWS = """let count = 0;
    const row = n => `<p style="height: 40px; margin: 0">r${n}</p>`;
    const add = (n, most) => { while (n-- && count < most) app.insertAdjacentHTML('beforeend', row(count++)) };
    const isAtEnd = box => box.scrollTop + box.clientHeight > box.scrollHeight - 50;"""
# Each of `size` elements is moved and rewritten in turn.
POOL = """app.style = 'height: 400px; overflow: auto';
    const show = (box, size) => {
        const place = '<p style="position: absolute; height: 40px; margin: 0"></p>';
        if (!box.firstChild) box.innerHTML = `<div style="height: 8000px; position: relative">${place.repeat(size)}`;
        const first = Math.min(Math.floor(box.scrollTop / 40), 200 - size);
        for (let n = first; n < first + size; n++) {
            const each = box.firstChild.children[n % size];
            each.style.top = n * 40 + 'px';
            each.innerText = 'r' + n;
        }
    };"""
LISTS = {
    "window": "add(80, 200); onscroll = () => isAtEnd(document.scrollingElement) && setTimeout(add, 900, 80, 200)",
    "inner": """app.style = 'height: 300px; overflow: auto';
        add(20, 200); app.onscroll = () => isAtEnd(app) && add(20, 200)""",
    "no overflow": "add(20, 200); app.addEventListener('scroll', () => isAtEnd(app) && add(20, 200))",
    "mark": "new IntersectionObserver(([mark]) => mark.isIntersecting && add(10, 200)).observe(end)",
    "virtual": """app.style = 'height: 400px; overflow: auto';
        app.innerHTML = '<div id=rows style="height: 8000px; box-sizing: border-box"></div>';
        (app.onscroll = () => {
            const first = Math.floor(app.scrollTop / 40);
            rows.style.paddingTop = first * 40 + 'px';
            rows.innerHTML = Array.from({length: Math.min(12, 200 - first)}, (_, n) => row(first + n)).join('');
        })()""",
    "recycled": POOL + "(app.onscroll = () => show(app, 12))()",
    "recycled in a shadow root": POOL
    + """const box = app.attachShadow({mode: 'open'}).appendChild(app.cloneNode());
        (box.onscroll = () => show(box, 12))()""",
    "recycled two at a time": POOL + "app.style.height = '100px'; (app.onscroll = () => show(app, 8))()",
    "filled in view": """const part = n => `<div style="min-height: 900px">Part ${n}</div>`;
        app.innerHTML = [...Array(10).keys()].map(part).join('');
        const rows = n => Array.from({length: 20}, (_, at) => row(20 * n + at)).join('<p style="height: 40px">');
        [...app.children].forEach((box, n) => new IntersectionObserver(([mark], self) =>
            mark.isIntersecting && (box.innerHTML = rows(n), self.disconnect())).observe(box))""",
    "next in place": """add(20, 200);
        more.onclick = () => { for (const each of app.children) if (count < 200) each.innerText = 'r' + count++ }""",
    "more": "add(20, 200); more.onclick = () => setTimeout(() => { add(20, 200); count < 200 || more.remove() }, 700)",
    "more that stays": "more.onclick = () => add(50, 200)",
    "next": "(more.onclick = () => count < 200 && (app.innerHTML = '', add(20, 200)))()",
    "next in a new list": """(more.onclick = () => count < 200 && (
        app.innerHTML = `<div>${Array.from({length: 20}, () => row(count++)).join('')}</div>`))()""",
    "one fold at a time": """const fold = n => `<div><b id=more>r${50 * n}</b> <div></div></div>`;
        const rows = n => Array.from({length: 49}, (_, at) => row(50 * n + at + 1)).join('');
        app.innerHTML = [0, 1, 2, 3].map(fold).join('');
        app.onclick = ({target}) => [...app.children].forEach(({firstChild, lastChild}, n) => lastChild.innerHTML =
            firstChild === target && !lastChild.innerHTML ? rows(n) : '')""",
    "toggle": "more.onclick = () => count ? (app.innerHTML = '', count = 0) : add(200, 200)",
}


@pytest.mark.parametrize("case", LISTS)
def test_a_list_comes_out_whole(render, case):
    app = App(ROWS + LISTS[case], "<div id=end></div><button id=more></button>", click=("#absent", "#more"))
    assert (words(result := render(app)), result.is_cut) == ([f"r{n}" for n in range(200)], False)


def test_rows_that_change_in_their_places_are_there_once(render):
    code = "add(200, 200); setInterval(() => [...app.children].forEach(each => each.innerText = 1e6 + count++), 1000)"
    assert len(words(render(App(ROWS + code)))) == 200


def test_an_endless_list_ends_and_scrolling_is_no_redirect(render):
    code = "add(80, 1e9); onscroll = () => { add(80, 1e9); history.replaceState(0, '', '/page' + count) }"
    result = render(App(ROWS + code))
    assert 2000 < len(words(result)) < 10_000 and result.url == f"{SITE}/" and result.is_cut


def test_an_endless_button_ends(render):
    app = App(ROWS + "more.onclick = () => add(1, 1e9)", "<button id=more></button>", click=("#more",))
    assert (len(words(result := render(app))), result.is_cut) == (300, True)


def test_a_press_submits_no_form_and_leads_nowhere(render):
    body = """<form action=/order><button class=x></button></form><a class=x href=/away></a>
        <a class=x href=/file download></a><a class=x href=/tab target=_blank></a>
        <p class=x onclick="app.append('Pressed'); this.remove()">"""
    assert words(render(app := App("document.forms[0].submit()", body, click=(".x",)))) == ["Pressed"]
    assert app.requests == []
    assert "not a valid selector" in render(App(click=("a[",))).detail


def test_a_press_may_reload_the_page(render):
    code = """if (document.cookie) app.append('Accepted'), yes.remove();
        else yes.onclick = () => { document.cookie = 'ok=1'; location.reload() }"""
    assert words(render(App(code, "<button id=yes>Accept</button>", click=("#yes",)))) == ["Accepted"]


def test_where_a_page_ends_up(render):
    assert render(App("setTimeout(() => location = '/next#/a', 900)")) == Navigation(f"{SITE}/next#/a")
    assert render(App("history.replaceState(0, '', '/home')")).url == f"{SITE}/home"
    for route in ("#/a", "#/b"):
        result = render(App("app.append(location.hash)", url=f"http://app.test/{route}"))
        assert (words(result), result.url) == ([route], f"http://app.test/{route}")


def test_what_reaches_the_answer(render):
    body = """<img src=/a.png><video src=/a.mp4></video><link rel=prefetch href=/next>
        <script type=module src=/latest.js></script>"""
    code = """new EventSource('/events');
        fetch('https://api.test/q', {method: 'POST', body: 'é', headers: {'X-Key': 'k', 'Content-Type': 'a/b'}})
        .then(answer => answer.text()).then(text => app.append(text))"""
    moved = BrowserResponse(200, {"content-type": "text/javascript"}, b"import './part.js'", f"{SITE}/v2/main.js")
    assert words(render(app := App(code, body, {"/q": "Posted", "/latest.js": moved}))) == ["Posted"]
    assert sorted((each.url, each.method, each.kind, dict(each.headers), each.body) for each in app.requests) == [
        ("https://api.test/q", "POST", "data", {"x-key": "k", "content-type": "a/b"}, "é".encode()),
        (f"{SITE}/latest.js", "GET", "script", {}, b""),
        (f"{SITE}/v2/part.js", "GET", "script", {}, b""),
    ]


def test_a_tab_keeps_its_scripts_and_nothing_else(render):
    script = """
        const seen = [document.cookie, localStorage.a, sessionStorage.a, name, window.a, history.length, Math.random()];
        indexedDB.databases().then(found => {
            app.append(JSON.stringify([...seen, found]));
            (onpagehide = () => document.cookie = localStorage.a = sessionStorage.a = name = window.a = 'a=1')();
            indexedDB.open('a');
            setInterval(onpagehide, 10);
            const {port1, port2} = new MessageChannel();
            (port1.onmessage = () => (localStorage.a = 1, port2.postMessage(0)))();
            history.pushState(0, '', location.pathname == '/0' ? '/on' : '/2');
        })"""
    apps = [
        App(body="<script src=/app.js></script>", files={"/app.js": script}, url=f"https://kept.test/{n}")
        for n in range(3)
    ]
    first, *others = (words(render(app)) for app in apps)
    assert first[0].startswith('["",null,null,"",null') and others == [first, first]
    assert [len(app.requests) for app in apps] == [1, 0, 0]


def test_the_browser_has_no_way_out(render):
    escapes = """
        const attempt = code => { try { code() } catch {} };
        const url = "http://127.0.0.1:PORT/";
        attempt(() => new WebSocket("ws://127.0.0.1:PORT/"));
        attempt(() => new EventSource(url));
        attempt(() => navigator.sendBeacon(url, "x"));
        attempt(() => window.open(url));
        attempt(() => new Worker(URL.createObjectURL(new Blob([`new WebSocket("ws://127.0.0.1:PORT/")`]))));
        document.head.innerHTML += `<link rel=preconnect href=${url}><link rel=prefetch href=${url}a>`;
        app.innerHTML = `<iframe src=${url}b></iframe>
            <iframe sandbox=allow-scripts srcdoc="<script src=${url}>"></iframe>`;
        fetch("/slow").then(() => app.append("Kept"))"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        files = {"/slow": lambda: asyncio.sleep(0.5, "")}
        app = App(escapes.replace("PORT", str(port)), files=files, url=f"http://127.0.0.1:{port}/")
        assert words(render(app))[-1] == "Kept"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_an_error_of_the_answer_is_raised_and_a_cancelled_render_stops_asking(shared, render):
    async def fail():
        raise OSError("the store is away")

    with pytest.raises(OSError, match="the store is away"):
        render(App("fetch('/a')", files={"/a": fail}))

    async def cancel_midway():
        asked = asyncio.Future()
        never = asyncio.Future()
        app = App("fetch('/a')", files={"/a": lambda: asked.set_result(None) or never})
        task = asyncio.create_task(shared[1].render(app.job))
        await asked
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), never.cancelled()

    assert shared[0].run(cancel_midway()) == (True, True)


def test_a_page_that_hangs_costs_only_itself_and_waiting_for_an_answer_is_free():
    patient = App("fetch('/a').then(() => app.append('Waited'))", files={"/a": lambda: asyncio.sleep(9, "")})

    async def scenario():
        async with aclosing(Browser(Settings(render="auto", render_seconds=8))) as browser:
            return await asyncio.gather(browser.render(App("for (;;) {}").job), browser.render(patient.job))

    hung, waited = asyncio.run(scenario())
    assert hung == RenderFailure("it did not finish in 8 s (setting: render_seconds)")
    assert words(waited) == ["Waited"]


def test_a_page_that_crashes_costs_only_itself(shared):
    runner, browser = shared

    async def scenario():
        greedy = asyncio.create_task(browser.render(App("for (const all = [];;) all.push(Array(1e6).fill(0.5))").job))
        return await browser.render(
            App("fetch('/a').then(() => app.append('Kept'))", files={"/a": lambda: crashed(greedy)}).job
        ), await greedy

    async def crashed(greedy):
        await greedy
        return ""

    other, failure = runner.run(scenario())
    assert words(other) == ["Kept"] and "crashed" in failure.detail


def test_a_browser_that_dies_costs_only_its_page():
    earlier = set(psutil.Process().children())

    async def kill_browser():
        [launcher] = set(psutil.Process().children()) - earlier
        for browser in launcher.children():
            browser.kill()

    async def scenario():
        async with aclosing(Browser(Settings(render="auto", render_seconds=120))) as browser:
            apps = App("fetch('/fatal')", files={"/fatal": kill_browser}), App("app.append(6 * 7)")
            return [await browser.render(app.job) for app in apps]

    first, second = asyncio.run(scenario())
    assert isinstance(first, RenderFailure)
    assert words(second) == ["42"]


def test_the_browser_is_not_root_has_none_of_our_variables_and_ends_with_a_killed_crawl():
    program = """if True:
        import asyncio, sys
        from tests.render.test_browser import App, Browser, Settings

        async def tell():
            print(flush=True)

        app = App("navigator.sendBeacon('/'); fetch('/tell').finally(() => { for (;;) {} })", files={"/tell": tell})
        asyncio.run(Browser(Settings(render="auto", render_seconds=120, chromium=sys.argv[1])).render(app.job))"""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # which any user can reach
        wrapper, variables = Path(folder, "chromium"), Path(folder, "variables")
        wrapper.write_text(f'#!/bin/sh\nenv > {variables}\nexec {require("chromium")} "$@"\n')
        wrapper.chmod(0o755)
        wrapper.parent.chmod(0o777)
        command, environment = [sys.executable, "-c", program, wrapper], os.environ | {"WIKI_PASSWORD": "s3cret"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as crawl:
            try:
                assert crawl.stdout.readline() == b"\n"
                [launcher] = psutil.Process(crawl.pid).children()
                [browser], family = launcher.children(), [launcher, *launcher.children(recursive=True)]
                ids = {*browser.uids(), *browser.gids()}
            finally:
                crawl.kill()
        assert "PATH=" in variables.read_text() and "s3cret" not in variables.read_text()
        home = re.search("^HOME=(.*)", variables.read_text(), re.MULTILINE)[1]
    assert 0 not in ids
    for process in psutil.wait_procs(family, timeout=30)[1]:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE
    assert not Path(home).exists()


def test_a_program_that_is_no_browser_is_named():
    with pytest.raises(CrawlError, match=r"cannot start .*false to render pages"):
        asyncio.run(Browser(Settings(render="auto", chromium="false")).render(App().job))
