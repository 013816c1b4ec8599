"""Real servers on loopback, in a thread or as the command."""

import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import httpx

import dialact
from dialact.options.hosting import HostOptions
from dialact.web.hosting import Listener
from dialact.web.review.routes import review_page
from dialact.web.review.session import Session
from dialact.web.review.store import Store

RULES = """\
da:_>inform.
da:_>ask <- u_mem:'?'@[0].
da:_>thank <- u_mem:thanks@[0].
"""


def client_of(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60)


@contextmanager
def running(make_app, access=None):
    """`make_app` takes the access rules. Whatever those are, the socket is on loopback."""
    listener = Listener.open(HostOptions(port=0), 0)
    server = listener.server(make_app(access or listener.access))
    thread = threading.Thread(target=server.run, args=([listener.socket],))
    thread.start()
    try:
        with client_of(listener.url) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def command_running(*arguments):
    """Yields the process and the address that it printed."""
    command = [sys.executable, "-m", "dialact", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stderr:
                printed += line
                if found := re.search(r"http://\S+", line):
                    break
            assert found, printed
            yield process, found[0]
        finally:
            process.kill()


def open_session(path, rules=RULES, **options):
    model = dialact.Model.from_text(rules) if isinstance(rules, str) else rules
    store = Store(path.with_name(f"{path.name}.review.sqlite"))
    return closing(Session(dialact.read(path), store, model, **options))


def joined(client):
    client.headers["Review"] = client.get("/api/status").json()["review"]
    return client


@contextmanager
def reviewing(path, rules=RULES, **options):
    with (
        open_session(path, rules, **options) as session,
        running(lambda access: review_page(session, access)) as client,
    ):
        yield session, joined(client)


def field_of(response):
    return response.status_code, response.json()["detail"][0]["loc"]
