"""Driving the report's page."""

import csv
import io
from urllib.parse import urlencode

STATES = "hit", "wrong", "missed"

# Follows each link that carries a count, and returns its address, its count and the one that it leads to.
FOLLOW_ALL = """async () => {
    const links = [...document.querySelectorAll("a[data-value]")].map((link) => [
        link.getAttribute("href"),
        (link.querySelector("[data-count]") ?? link).dataset.count,
        parseInt((link.querySelector("[data-count]") ?? link).textContent.replaceAll(",", "")),
    ]);
    const followed = [];
    for (const [address, unit, promised] of new Map(links.map((link) => [String(link), link])).values()) {
        const drawn = new Promise((done) => addEventListener("gallerydrawn", done, { once: true }));
        history.replaceState(null, "", address);
        dispatchEvent(new Event("popstate"));
        await drawn;
        const shown = document.getElementById(unit === "images" ? "image-count" : "item-count");
        followed.push([address, promised, Number(shown.textContent.replaceAll(",", ""))]);
    }
    return followed;
}"""


class Explorer:
    """A page, with steps that wait until it is drawn."""

    def __init__(self, page):
        self.page = page

    def __call__(self, selector):
        return self.page.locator(selector)

    def settled(self):
        self.page.wait_for_selector("body[aria-busy=false]", state="attached")
        return self

    def go(self, **view):
        self.page.evaluate(
            "address => { history.pushState(null, '', address); dispatchEvent(new Event('popstate')) }",
            f"#{urlencode(view)}",
        )
        return self.settled()

    def click(self, target):
        (self(target) if isinstance(target, str) else target).first.click()
        return self.settled()

    def choose(self, menu, label):
        self(f"#{menu}").select_option(label=label)
        return self.settled()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.page.evaluate("new Promise(requestAnimationFrame)")
            self.settled()

    def slide(self, step, model=0):
        self(f"#slider-{model}").fill(str(step))
        return self.settled().score(model)

    def score(self, model=0):
        return float(self(f"#score-{model}").input_value())

    def numbers(self, selector):
        return [int(text.replace(",", "")) for text in self(selector).all_text_contents()]

    @property
    def count(self):
        return self.numbers("#item-count")[0]

    def totals(self, model=0):
        return tuple(self.numbers(f"#counts-{model} a"))

    def drawn(self):
        """Return each picture's name, and how many of its shapes are hits, wrong and missed."""
        script = """(frames, states) => frames.map((frame) => [
            frame.nextSibling.firstChild.textContent,
            states.map((state) => frame.querySelectorAll(`.shape.${state}`).length),
        ])"""
        return self("#gallery .frame").evaluate_all(script, list(STATES))

    def on_every_page(self, read):
        found = read()
        while self("#later").get_attribute("href"):
            self("#later").dispatch_event("click")
            self.settled()
            found += read()
        return found

    def region(self):
        return [
            float(number) for number in self("#viewer .frame > svg").first.get_attribute("viewBox").split()
        ]

    def csv(self):
        """Return the rows of the download, caught as it is handed to the browser."""
        text = self.page.evaluate("""() => new Promise((done) => {
            HTMLAnchorElement.prototype.click = () => {};
            URL.createObjectURL = (file) => done(file.text()) ?? "";
            document.getElementById("download").click();
        })""")
        return list(csv.DictReader(io.StringIO(text, newline="")))
