"""A report from the library alone, and a reader of pages in either Chromium or Firefox."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import websocket

from trecase.report.exports import write_exports
from trecase.report.front import write_front_page
from trecase.report.handover import Results

RECORD = {"started": "", "versions": dict.fromkeys(["trecase", "python", "numpy", "scipy", "numba"], "1")}
_KEYS = {"Enter": "\ue007", "Tab": "\ue004"}


def reported(folder, experiment):
    """Write the front page and the exports, without notebooks or mock crosses."""
    results = Results(folder, experiment, "")
    results.mocks = []
    write_front_page(folder / "index.html", "study", results, {}, RECORD)
    write_exports(results)
    return results


class Firefox:
    """What `Reader` needs of Playwright's page, over WebDriver BiDi. Playwright needs a patched Firefox."""

    def __init__(self, address):
        self.socket, self.numbers = websocket.create_connection(address, 60, suppress_origin=True), count()
        self.send("session.new", capabilities={})
        self.context, self.keyboard = self.send("browsingContext.create", type="tab")["context"], self

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv())).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def go_back(self):
        self.send("browsingContext.traverseHistory", context=self.context, delta=-1)

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def evaluate(self, code):
        code, target = f"JSON.stringify(({code}) ?? null)", {"context": self.context}
        reply = self.send("script.evaluate", expression=code, target=target, awaitPromise=False)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def type(self, keys):
        actions = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "k", "actions": actions}]
        )

    def press(self, key):
        self.type(_KEYS[key])


@contextmanager
def firefox(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    words = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (profile / "log").open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
        try:
            address = eventually(lambda: re.search(r"ws://\S+(?=\n)", (profile / "log").read_text()), 120)
            yield Firefox(f"{address[0]}/session")
        finally:
            process.terminate()


def eventually(look, seconds=20):
    """The first result that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return found


class Reader:
    def __init__(self, page):
        self.page = page

    def open(self, file, address="", width=1100):
        self.page.goto("about:blank")
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto(file.as_uri() + address)
        if file.name == "index.html":
            self.sees("#count", " gene")

    def all(self, selector, value="x.textContent"):
        return self.page.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(x => {value})")

    def sees(self, selector, words):
        eventually(lambda: any(words in text for text in self.all(selector)))

    def type(self, text):
        self.all("#search", "(x.focus(), x.select())")
        self.page.keyboard.type(text)

    def choose(self, selector, value):
        change = f"(x.value = {json.dumps(value)}, x.dispatchEvent(new Event('input')), x.value)"
        assert self.all(selector, change) == [value]

    def enter(self, selector):
        """Press Enter on the first match."""
        self.page.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self.page.keyboard.press("Enter")

    def genes(self):
        return self.all("#table td:first-child")

    def card(self):
        """Each line of the gene's estimates, with its FDR."""
        return {name: rest for name, *rest in self.all("#gene .estimates tr", "[...x.cells].map(y => y.textContent)")}
