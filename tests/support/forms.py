"""A researcher's form, filled in and sent as a browser would."""

from html.parser import HTMLParser


class OpenForm(HTMLParser):
    """The page's last form that posts, with the values that it shows."""

    def __init__(self, client, url, response=None):
        super().__init__()
        self.client, self.url, self.values, self._name = client, url, {}, None
        self.html = (response or client.get(url)).text
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self.values = {}
        elif tag in ("textarea", "select"):
            self._name, self.values[name] = name, []
        elif tag == "option" and self._name:
            chosen = "selected" in given or not self.values[self._name]
            self._option = chosen and "value" not in given
            if chosen:
                self.values[self._name] = [given.get("value", "")]
        elif (
            tag == "input"
            and given["type"] != "file"
            and (given["type"] != "checkbox" or "checked" in given)
        ):
            self.values.setdefault(name, []).append(
                given.get("value", "on" * (given["type"] == "checkbox"))
            )

    def handle_data(self, data):
        if self._name and self.lasttag == "textarea":
            self.values[self._name] = [data.removeprefix("\n").replace("\n", "\r\n")]
        elif self._name and self.lasttag == "option" and self._option:
            self.values[self._name], self._option = [data], False

    def handle_endtag(self, tag):
        self._name = None if tag in ("textarea", "select") else self._name

    def send(self, changes=None, **more):
        response = self.client.post(self.url, self.values | (changes or {}) | more, follow=True)
        url = response.redirect_chain[-1][0] if response.redirect_chain else self.url
        return OpenForm(self.client, url, response)
