"""A real `shap-explainer board`, and a client for what its page asks of it."""

import json
import re
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from rig.robots import PATIENCE, Process


class Board(Process):
    def __init__(self, *options, command=("board",)):
        super().__init__([sys.executable, "-m", "shap_explainer", *command, "--port=0", *options])
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(r"http://\S+", self.log)):
            assert time.monotonic() < deadline and self.process.poll() is None, self.log
            time.sleep(0.05)
        self.address, self.port = found[0], urlsplit(found[0]).port

    def open(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse()

    def robot(self, node):
        return json.load(self.open(f"/robot?{urlencode({'id': node})}"))

    def rank(self, mission, legs):
        return json.load(self.open("/rank", json.dumps({"mission": mission, "legs": legs})))

    def events(self):
        """Each message of the stream, as it comes."""
        with self.open("/events") as stream:
            yield from (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))

    def row(self, node, condition=lambda row: True, meanwhile=lambda: None):
        """The first row of this node that meets the condition."""
        deadline = time.monotonic() + PATIENCE
        for event in self.events():
            assert time.monotonic() < deadline, "the board did not show it in time"
            for row in event["robots"]:
                if row["id"] == node and condition(row):
                    return row
            meanwhile()
        raise AssertionError(self.log)
