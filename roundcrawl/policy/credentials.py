"""Which requests carry a site's `headers_from_env`, and which must go without cookies."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from roundcrawl.settings import Settings
from roundcrawl.web.urls import domain_of, host_of, port_of, scheme_of

_Service = tuple[str, int]  # a scheme and a port
_HTTPS = ("https", 443)


class Credentials:
    """Sends a site's headers only to the schemes and ports that the operator named, since a link can name any."""

    def __init__(self, settings: Settings, seeds: Mapping[str, str | None]) -> None:
        """`seeds` maps each seed of a site with headers to the URL whose redirect added it, or to None."""
        self._settings = settings
        self._seeded: dict[str, set[_Service]] = defaultdict(set)
        for url, added_by in seeds.items():
            if added_by is None or (scheme_of(url) == "https" and host_of(added_by) == host_of(url)):
                self._seeded[host_of(url)].add(_service_of(url))
        self._services = cache(self._find_services)
        hosts = [*(site.host.removeprefix("*.") for site in settings.site), *self._seeded]
        secure = [host for host in hosts if settings.for_host(host).headers_from_env and self._is_secure(host)]
        logins = [
            host_of(site.login.url) for site in settings.site if site.login and site.login.url.startswith("https:")
        ]
        self._secure_domains = set(map(domain_of, [*secure, *logins]))

    def headers_for(self, url: str) -> dict[str, str]:
        site = self._settings.for_host(host := host_of(url))
        return site.headers() if site.headers_from_env and _service_of(url) in self._services(host) else {}

    def allows_cookies(self, url: str) -> bool:
        """False for plain HTTP within a domain that signs in over HTTPS, as its session cookie may lack `Secure`."""
        if not self._secure_domains or not url.startswith("http:"):
            return True
        return domain_of(host_of(url)) not in self._secure_domains

    def _is_secure(self, host: str) -> bool:
        return all(scheme == "https" for scheme, _ in self._services(host))

    def _find_services(self, host: str) -> set[_Service]:
        site = self._settings.for_host(host)
        named = {*self._seeded.get(host, ()), *map(_service_of, site.headers_origins)}
        if not named:  # as for a subdomain that a link has led to
            variables = site.headers_from_env
            alike = (name for name in self._seeded if self._settings.for_host(name).headers_from_env == variables)
            named = {service for name in alike for service in self._seeded[name]} or {_HTTPS}
        return {service for service in named if service[0] == "https"} or named | {_HTTPS}


def _service_of(url: str) -> _Service:
    return scheme_of(url), port_of(url)
