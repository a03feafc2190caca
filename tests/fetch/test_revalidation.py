"""What a 304 may change, and when no validators are sent."""

from tests.simweb.model import Reply
from tests.simweb.pages import article, home


def test_the_directives_of_a_304_count_and_a_named_page_is_read_whole(web, start):
    site, added = web.site("validators that never change"), {}

    def answer(request):
        if "if-none-match" in request.headers:
            return Reply(status=304, headers=added.get(request.target, {}), type=None)
        return Reply(article(request.target), headers={"ETag": '"1"'})

    home(site, targets := ["/hidden", "/reserved", "/same"])
    site.pages |= dict.fromkeys(targets, answer)
    crawl = start()
    crawl.run()

    added |= {"/hidden": {"X-Robots-Tag": "noindex"}, "/reserved": {"TDM-Reservation": "1"}}
    crawl.operator.recrawl(everything=True)
    crawl.run()
    signals = dict(crawl.sql("SELECT url, signals FROM documents"))
    assert signals == {site.url(): {}, site.url("/reserved"): {"tdm-reservation": "1"}, site.url("/same"): {}}

    crawl.operator.recrawl(everything=True)
    assert [request.status for request in crawl.run() if request.target == "/reserved"] == [304]

    crawl.operator.recrawl([site.url("/same")])
    assert [request.status for request in crawl.run() if request.target == "/same"] == [200]
