"""`roundcrawl ui` as a user starts it, and its GraphQL API."""

import json
import os
import signal
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import free_port, running, wait_until

LOCATION = "crawl_assets.definitions"
PATIENCE_SECONDS = 400


class Ui:
    def __init__(self, port, process, log):
        self.url = f"http://127.0.0.1:{port}"
        self.process = process
        self.log = log

    def graphql(self, query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with urllib.request.urlopen(
            urllib.request.Request(f"{self.url}/graphql", body, headers), timeout=120
        ) as answer:
            (data,) = json.load(answer)["data"].values()
        return data

    def runs(self, job=None):
        """Their statuses, newest first."""
        only = f'(filter: {{pipelineName: "{job}"}})' if job else ""
        found = self.graphql(f"{{ runsOrError{only} {{ ... on Runs {{ results {{ status }} }} }} }}")
        return [run["status"] for run in found["results"]]

    def launch(self, job, tags=None):
        """Return the run's id."""
        selector = f'{{repositoryName: "__repository__", repositoryLocationName: "{LOCATION}", jobName: "{job}"}}'
        tags = ", ".join(f'{{key: "{key}", value: "{value}"}}' for key, value in (tags or {}).items())
        parameters = f"{{selector: {selector}, executionMetadata: {{tags: [{tags}]}}}}"
        launched = "... on LaunchRunSuccess { run { id } }"
        return self.graphql(f"mutation {{ launchRun(executionParams: {parameters}) {{ {launched} }} }}")["run"]["id"]

    def wait(self, condition, what):
        return wait_until(condition, what, timeout=PATIENCE_SECONDS, interval=0.5)

    def wait_for_runs_to_end(self):
        self.wait(lambda: set(self.runs()) <= {"SUCCESS", "FAILURE", "CANCELED"}, "the runs to end")

    @contextmanager
    def sensor_on(self, name):
        selector = f'{{repositoryName: "__repository__", repositoryLocationName: "{LOCATION}", sensorName: "{name}"}}'
        state = "... on Sensor { sensorState { id } }"
        started = self.graphql(f"mutation {{ startSensor(sensorSelector: {selector}) {{ {state} }} }}")
        try:
            yield
        finally:
            self.graphql(f'mutation {{ stopSensor(id: "{started["sensorState"]["id"]}") {{ __typename }} }}')


@contextmanager
def serving_ui(crawl, *words, **variables):
    """From an empty folder, and with no program of the virtual environment on PATH."""
    folder, log, port = crawl.folder / "empty", crawl.folder / "ui.log", free_port()
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"PATH": os.defpath, "PYTHONPATH": str(Path(__file__).parents[2])} | variables
    environment.pop("DAGSTER_DISABLE_TELEMETRY", None)  # the command has to see to that itself
    options = {"port": port, "timeout": PATIENCE_SECONDS, "stop": signal.SIGINT, "cwd": folder, "env": environment}
    with running(crawl.command("ui", "--port", port, *words), log, **options) as process:
        yield Ui(port, process, log)
