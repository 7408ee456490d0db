"""The report at work in Chromium. Every test also fails on a console message or a network request."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import boxscore
from tests.analysis.examples import BLURRY, PICTURES, SHARP, TRUTH, box, tables
from tests.render.pages import AWKWARD_NAMES, named, written

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
STATES = "hit", "wrong", "missed"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFFLINE]
        )


@pytest.fixture(scope="module")
def result():
    return boxscore.evaluate(TRUTH, BLURRY)


@pytest.fixture
def opened(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)

    def open_report(subject, **options):
        url = written(subject, tmp_path, **options).as_uri()
        page.on(
            "request",
            lambda sent: sent.url == url or sent.url.startswith("data:") or trouble.append(sent.url),
        )
        page.goto(url)
        expect(page.locator(".chart svg")).to_have_count(page.locator(".chart").count(), timeout=30_000)
        return page

    yield open_report
    page.close()
    assert trouble == []


def totals(page, model=0):
    cells = page.locator(".model-controls").nth(model).locator("[data-count]").all_text_contents()
    return tuple(int(cell) if cell.isdecimal() else None for cell in cells)


def slide(page, step, model=0):
    page.get_by_role("slider").nth(model).fill(str(step))
    return float(page.locator("output").nth(model).text_content())


def drawn(page):
    """Count the shapes of each state on each picture."""
    return page.evaluate(
        """(states) => [...document.querySelectorAll("#gallery .frame")].map((frame) => [
            frame.nextSibling.firstChild.textContent,
            states.map((state) => frame.querySelectorAll(`.shape.${state}`).length),
        ])""",
        list(STATES),
    )


def tally(counts):
    return counts.tp, counts.fp, counts.fn


def test_it_opens_with_the_answer(opened, result):
    page, estimate = opened(result, images=PICTURES), boxscore.interval(result).map
    expect(page.locator(".headline")).to_have_text(f"{100 * result.map:.1f} mAP")
    expect(page.locator(".hero")).to_contain_text(f"{100 * estimate.low:.1f} to {100 * estimate.high:.1f}")
    assert (
        page.locator("#gallery img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 6
    )
    page.locator("a[data-type=Loc]").click()
    expect(page.locator("#type-filter")).to_have_value("Loc")


def test_the_slider_and_the_class_filter_give_the_counts_of_the_api(opened, result):
    page, best = opened(result), boxscore.thresholds(result)
    assert totals(page) == tally(best.overall.counts)
    for step in 0, 30, 72, 101:
        score = slide(page, step)
        for name, choice in [*best.classes.items(), ("All classes", best.overall)]:
            page.locator("#class-filter").select_option(label=name)
            assert totals(page) == tally(choice.sweep.at(score))


def test_the_slider_redraws_each_picture_with_the_counts_of_the_api(opened, result):
    page = opened(result)
    page.get_by_role("button", name="Show more").click()
    for step in 0, 45, 90:
        images = boxscore.errors(result, score=slide(page, step)).images
        wanted = dict(
            zip(images.images.all_names(), np.c_[images.tp, images.fp, images.fn].tolist(), strict=True)
        )
        assert len(drawn(page)) == 12
        assert dict(drawn(page)).items() <= wanted.items()


def test_the_type_filter_gives_the_counts_of_the_api(opened, result):
    page, types = opened(result), boxscore.errors(result).types
    kept = result.tables.detections.score >= slide(page, 40)
    for kind in boxscore.ErrorType:
        page.locator("#type-filter").select_option(kind.name)
        while page.locator("#more").is_visible():
            page.locator("#more").click()
        wrong = np.count_nonzero(kept & (types.detection_type == kind))
        wanted = (None, None, types.counts["Miss"]) if kind.name == "Miss" else (None, wrong, None)
        assert totals(page) == wanted
        assert np.sum([counts for _, counts in drawn(page)], axis=0).tolist() == [n or 0 for n in wanted]


def test_the_class_table_by_keyboard(opened, result):
    page = opened(result)
    names = page.locator("#class-table tbody th:visible")
    by_ap = sorted(result.classes, key=lambda name: result.classes[name].ap)
    expect(names).to_have_text(by_ap)
    page.get_by_role("button", name="AP").first.press("Enter")
    expect(names).to_have_text(by_ap[::-1])
    page.get_by_role("button", name="Class").first.press("Enter")
    page.get_by_role("searchbox").fill("AR")
    expect(names).to_have_text(["square", "star"])
    page.get_by_role("button", name="FN").press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#class-name")).to_have_text("star")
    expect(page.locator("#class-advice b")).to_have_text(
        str(boxscore.thresholds(result).classes["star"].threshold)
    )
    counts = next(
        each["counts"] for each in boxscore.errors(result).to_json()["classes"] if each["name"] == "star"
    )
    expect(page.locator("#class-mistakes td:first-of-type")).to_have_text(list(map(str, counts.values())))

    page.locator("#gallery button").first.press("Enter")
    assert set(page.locator("#viewer td:first-of-type").all_text_contents()) == {"star"}
    page.keyboard.press("Escape")
    expect(page.locator("#gallery button").first).to_be_focused()


def test_names_appear_as_typed(opened):
    page = opened(named(AWKWARD_NAMES, ['"><img src=x>.png']))
    assert set(page.locator("#class-table tbody th").all_text_contents()) == set(AWKWARD_NAMES)
    assert set(AWKWARD_NAMES) <= set(page.locator(".confusion text").all_text_contents())
    page.locator("#class-filter").select_option(label=AWKWARD_NAMES[0])
    assert drawn(page) == [['"><img src=x>.png', [1, 1, 1]]]
    assert page.locator("img").count() == 0


def test_two_models_side_by_side(opened):
    compared = boxscore.compare(TRUTH, BLURRY, SHARP, resamples=50)
    page = opened(compared, images=PICTURES)
    expect(page.locator("h1")).to_have_text("B is better than A")
    largest = next(image for image in compared.images if drawn(page)[0][0].endswith(image.name))
    assert abs(largest.change) == abs(compared.images[0].change)
    assert [tuple(counts) for _, counts in drawn(page)[:2]] == [tally(largest.a), tally(largest.b)]
    score = slide(page, 20, model=1)
    assert totals(page, 0) == tally(boxscore.thresholds(compared.a).overall.counts)
    assert totals(page, 1) == tally(boxscore.thresholds(compared.b, score=score).overall.counts)


def test_a_class_that_only_one_model_reports(opened):
    truth, a = tables([("cat", box(0))], [("cat", box(0), 0.5)])
    b = tables([], [("cat", box(0), 0.5), ("dog", box(0), 0.7)])[1]
    page = opened(boxscore.compare(truth, a, b, resamples=20))
    page.get_by_role("button", name="dog", exact=True).click()
    assert (totals(page, 0), totals(page, 1)) == ((0, 0, 0), (0, 1, 0))


def missed(iou_type, **shapes):
    truth = boxscore.Truth.from_arrays(images=["a"], labels=["cat"], **shapes)
    nothing = {name: np.asarray(values)[:0] for name, values in shapes.items()}
    found = boxscore.Detections.from_arrays(images=[], labels=[], scores=[], **nothing)
    return boxscore.evaluate(truth, found, iou_type=iou_type)


def covers(page, points, test="isPointInFill"):
    script = f"(path, points) => points.map(([x, y]) => path.{test}(new DOMPoint(x, y)))"
    return page.locator("#gallery .outline").evaluate(script, points)


def test_a_mask_is_drawn_pixel_for_pixel(opened):
    mask = np.random.default_rng(0).random((14, 20)) < 0.6
    mask[:, :3], mask[:, 8:10] = False, True
    centres = [[x + 0.5, y + 0.5] for y in range(14) for x in range(20)]
    assert covers(opened(missed("segm", masks=[mask])), centres) == mask.ravel().tolist()


def test_an_oriented_box_is_not_its_bounds(opened):
    page = opened(missed("obb", quads=[[[50, 0], [100, 50], [50, 100], [0, 50]]]))
    assert covers(page, [[50, 50], [10, 10]]) == [True, False]


def test_a_pose_shows_its_labelled_points(opened):
    page = opened(missed("keypoints", keypoints=[[[10 + n, 20 + n * n, 2 * (n > 4)] for n in range(17)]]))
    assert page.locator("#gallery .joints").get_attribute("d").count("M") == 12
    assert page.locator("#gallery .outline").get_attribute("d").count("L") == 12


@pytest.mark.parametrize(
    ("objects", "detections", "counts"),
    [([("cat", box(0))], [("cat", box(0), 1)], (1, 0, 0)), ([], [("cat", box(0), 0.5)], (0, 1, 0))],
)
def test_nothing_wrong_and_nothing_to_find(opened, objects, detections, counts):
    page = opened(boxscore.evaluate(*tables(objects, detections)))
    assert totals(page) == counts
    assert "nan" not in page.locator("main").inner_text().lower()


def test_narrow_dark_and_print(opened, result):
    page = opened(result, images=PICTURES)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 25)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#more")).to_be_hidden()
