import json
import re
from urllib.parse import urlsplit

import pytest

from tests.evalsite.operations.composing import LAUNCH, ROOT, SECRETS, Composition, configure, new_secrets
from tests.evalsite.operations.visiting import Visitor
from tests.support.accessibility import violations
from tests.support.linear import LinearProblem
from tests.support.processes import wait_until


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    done = configure(tmp_path, {name: value for name, value in new_secrets().items() if name != missing})
    assert done.returncode != 0 and missing in done.stderr


def test_data_is_on_volumes_and_only_the_site_is_published(tmp_path):
    services = json.loads(configure(tmp_path, new_secrets()).stdout)["services"]
    published = [(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])]
    assert published == [("web", "127.0.0.1")]
    kept = {name: [each["target"] for each in services[name].get("volumes", [])] for name in services}
    home = re.search(r"COUNTERPROOF_HOME=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    servers = {"postgres": ["/var/lib/postgresql/data"], "redis": []}
    assert kept == {"web": [home], "worker": [home], "sweeper": [home], **servers}


def test_the_image_does_not_run_as_root():
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (\d+)$", last_stage, re.MULTILINE)[-1]) > 0


def test_the_services_run_a_campaign_and_outlast_their_servers(tmp_path, browser):
    """One story, because starting the services is most of the cost."""
    browser.tolerate("status of 503", "Status Error Code 503")
    with Composition(tmp_path, WORKER_CONTAINERS=2, WORKERS_EACH=1) as site:
        start_together(site)
        page, link = sign_in(site, browser)
        run_a_campaign(site, page)
        lose_the_broker(site, page)
        lose_the_database(site, page)
        stop(site)
        cookies = [cookie["value"] for cookie in page.context.cookies()]
        page.close()
        check_the_log(site.log(), [*site.secrets.values(), link.split("/")[-2], *cookies])


def start_together(site):
    assert not site.is_healthy("web")
    for name in ("web", "worker", "sweeper"):
        site.up(name)
    for name in ("postgres", "redis", "web", "worker", "sweeper"):
        wait_until(lambda name=name: site.require_running() and site.is_healthy(name))
    assert site.installation.query("SHOW max_connections") == [("200",)]


def sign_in(site, browser):
    link = urlsplit(re.search(r"\S*/sign-in/\S+", site.installation.call("signin").stdout)[0]).path
    page = browser.new_page(base_url=site.address)
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Status").click()
    page.get_by_role("heading", name="2 workers on 1 machine").wait_for()
    return page, link


def run_a_campaign(site, page):
    problem = LinearProblem.random()
    done = site.installation.call("shell", "-c", LAUNCH.format(str(problem.write(site.folder))))
    assert done.returncode == 0, done.stderr
    wait_until(lambda: site.installation.query("SELECT status FROM campaigns_campaign") == [("finished",)])
    states = site.installation.query('SELECT state FROM campaigns_case ORDER BY "index"')
    assert [state for (state,) in states] == problem.states(0.04)
    page.get_by_text("No job is waiting.").wait_for()
    assert violations(page) == []


def lose_the_broker(site, page):
    site.redis.kill()
    page.get_by_text("The broker cannot be used.").wait_for()
    assert site.secrets["REDIS_PASSWORD"] not in page.content()
    health = Visitor(site.address).ask("/health")
    parts = {"status": "down", "database": "ok", "broker": "down", "storage": "ok"}
    assert (health.status, json.loads(health.text)) == (503, parts)
    assert not site.is_healthy("redis")
    site.redis.start()
    wait_until(lambda: site.is_healthy("web"))


def lose_the_database(site, page):
    site.postgres.stop()
    page.get_by_text("what follows is out of date").wait_for()
    assert page.reload().status == 503
    assert page.get_by_role("heading", name="The database is not answering").is_visible()
    visitor = Visitor(site.address)
    assert visitor.is_styled(visitor.ask("/sign-in/any-link/"))
    wait_until(lambda: not site.is_healthy("web"))
    assert not site.is_healthy("postgres")
    site.postgres.start()
    assert page.reload().status == 200
    wait_until(lambda: site.is_healthy("web"))
    page.goto("about:blank")


def stop(site):
    site.require_running()
    for process in site.processes:
        process.terminate()
    assert [process.wait(120) for process in site.processes] == [0] * 4, site.log()
    wait_until(lambda: not site.is_healthy("worker"))


def check_the_log(log, secrets):
    entries = [json.loads(line) for line in log.splitlines()]
    assert {"Request", "Claimed a job", "Ended a job"} <= {entry["message"] for entry in entries}
    assert "/sign-in/<token>/" in {entry.get("path") for entry in entries}
    assert [secret for secret in secrets if secret in log] == []
