"""A participant without JavaScript, who fills in the forms that the pages really have."""

from html.parser import HTMLParser
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import urlopen

from django.test import Client


class Page(HTMLParser):
    def __init__(self, html, url, status=200, headers=None):
        super().__init__()
        self.html, self.url, self.status, self.headers = html, url, status, headers
        self.action, self.hidden, self.options, self.checked, self.boxes = None, {}, {}, {}, {}
        self._words = []
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self.action = given.get("action") or self.url
        elif given.get("type") == "hidden":
            self.hidden[name] = given.get("value", "")
        elif given.get("type") in ("radio", "checkbox"):
            self.options.setdefault(name, []).append(given["value"])
            if "checked" in given:
                self.checked.setdefault(name, []).append(given["value"])
        elif tag in ("input", "textarea"):
            self.boxes[name] = given.get("value", "")

    def handle_data(self, data):
        self._words.append(data)

    def any_answers(self):
        return {name: values[0] for name, values in self.options.items()} | dict.fromkeys(
            self.boxes, "3"
        )


class Visitor:
    """Talks to Django in this process. It keeps cookies only if asked to."""

    def __init__(self, url, *, cookies=False):
        self.client = Client(enforce_csrf_checks=True) if cookies else None
        self.open(url)

    def request(self, url, data):
        client = self.client or Client(enforce_csrf_checks=True)
        response = client.get(url) if data is None else client.post(url, data)
        if response.status_code == 303:
            return self.request(response["Location"], None)
        return Page(response.content.decode(), url, response.status_code, response.headers)

    def open(self, url):
        self.page = self.request(url, None)
        return self.page

    def submit(self, page=None, **fields):
        page = page or self.page
        self.page = self.request(urljoin(page.url, page.action), page.hidden | fields)
        return self.page

    def advance(self, pages=1000, **preferred):
        for _ in range(pages):
            if self.page.action is None:
                break
            answers = self.page.any_answers()
            self.submit(**{name: preferred.get(name, value) for name, value in answers.items()})
            assert "Please check your answers" not in self.page.text
        return self.page


class RemoteVisitor(Visitor):
    """Talks to a running server."""

    def request(self, url, data):
        body = None if data is None else urlencode(data, doseq=True).encode()
        try:
            response = urlopen(url, body, timeout=60)
        except HTTPError as error:
            response = error
        with response:
            return Page(response.read().decode(), response.url, response.status, response.headers)


def arrive(pid="p1", slug="demo", **options):
    return Visitor(
        f"/s/{slug}/?" + urlencode({"PROLIFIC_PID": pid, "SESSION_ID": f"s-{pid}"}), **options
    )
