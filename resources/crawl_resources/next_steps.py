"""Words the next step for someone in the UI, where the command would name a command."""

import shlex

from crawl_resources.names import DOCUMENTS, Names
from roundcrawl.model.wording import HowTo


def how_to_in_ui(names: Names) -> HowTo:
    """Return a function that turns a command, such as `resume`, into directions for the UI."""
    documents, sensor = names.key(DOCUMENTS).to_user_string(), names.of("round_sensor")
    without_a_job = {
        "crawl": f"materialize {documents}, or turn on {sensor}.",
        "crawl --watch": f"turn on {sensor}.",
        "status": f"open the Checks tab of {documents}.",
    }

    def how_to(words: str) -> str:
        job, *arguments = shlex.split(words)
        if job == "sql":
            return f"run `roundcrawl {words}` on the store."
        return without_a_job.get(words) or " with ".join((f"launch the {names.of(job)} job", *arguments)) + "."

    return how_to
