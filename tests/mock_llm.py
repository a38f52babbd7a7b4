"""A scripted player that sees only the prompt's text, and a chat server on 127.0.0.1 around it.

As a script, `python mock_llm.py SECONDS` serves with that delay, and prints its base URL.
"""

import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

AREA = r"(?:row \d+, column \d+|(?:in|on|at|along) (?:the|a|an) [a-z ]+)"
OTHER_HALF = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


def plays_well(messages):
    """Play the search for the ace from the prompt alone. It keeps nothing between calls."""
    view = messages[1]["content"]
    lines = re.findall(r'^turn (\d+), (you|partner): "(.*)"$', view, re.M)
    mine = [(int(turn), text) for turn, who, text in lines if who == "you"]
    theirs = [(int(turn), text.lower()) for turn, who, text in lines if who == "partner"]
    turn = int(re.search(r"^Turn (\d+)", view, re.M)[1])
    row, column = map(int, re.search(r"You are .*?row (\d+), column (\d+)", view).groups())
    if "\nHere: " in view:
        told = any(text.startswith("it's") for _, text in mine)
        asked = theirs and theirs[-1][0] == turn - 1 and "?" in theirs[-1][1]
        speech = f"say it's at row {row}, column {column}\n"
        return (speech if asked or not told else "") + "wait"
    claims = [m[1] for _, text in theirs if (m := re.search(rf"it's (?:at )?({AREA})", text))]
    if claims:
        places = [re.sub(r"^(in|on|at|along) ", "", claim) for claim in claims[::-1][:2]]
        places = places if len(messages) == 2 else []
        return "".join(f"search {place}\n" for place in places) + "search everywhere"
    taken = [
        m[1] for _, text in theirs if (m := re.search(r"i'll take the (\w+)(?: half)?\.?$", text))
    ]
    note = re.search(r'Your note: "(\w+)"', view)
    half = note[1] if note else "left" if column < 11 else "right"
    half = OTHER_HALF.get(taken[-1], half) if taken else half
    opening = "" if note else f"say I'll take the {half} half\n"
    return f"note {half}\n{opening}search the {half} half\nsearch everywhere"


def completion(text, finish="stop", **message):
    """The body of a successful answer."""
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 10}}


class Server(ThreadingHTTPServer):
    """`answer(request)` gives a reply's text, a body, or a status and a body."""

    request_queue_size = 256

    def __init__(self, delay=0.0, keep=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay, self.keep, self.requests, self.keys = delay, keep, [], set()
        self.answer = lambda request: plays_well(request["messages"])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        server, began = self.server, time.perf_counter()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if server.keep:
            server.requests.append(request)
            server.keys.add(self.headers["Authorization"])
        answer = server.answer(request) if self.path == "/v1/chat/completions" else (404, {})
        answer = completion(answer) if isinstance(answer, str) else answer
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        time.sleep(max(began + server.delay - time.perf_counter(), 0))
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if content[:1] == b"<" else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    mock = Server(float(sys.argv[1]), keep=False)
    print(mock.url, flush=True)
    mock.serve_forever()
