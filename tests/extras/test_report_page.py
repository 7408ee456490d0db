"""The report at work in Chromium, or with BOXSCORE_BROWSER=firefox in Firefox.

Debian's Firefox ESR 153 needs Playwright 1.60: it lacks a command with which 1.66 opens every page.

Every test also fails on a console message, or on a request to anything but the page's own server.
"""

import json
import os
import re
import shutil
from urllib.parse import parse_qsl

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import boxscore
from boxscore.render.report import contents
from tests.analysis.examples import BLURRY, PICTURES, SHARP, TRUTH, box, outlined, tables
from tests.extras.explorer import FOLLOW_ALL, Explorer
from tests.render.pages import AWKWARD_NAMES, named, serving, written

IS_FIREFOX = os.environ.get("BOXSCORE_BROWSER") == "firefox"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
chromium_only = pytest.mark.skipif(IS_FIREFOX, reason="Playwright cannot do this in a stock Firefox")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=shutil.which("firefox-esr")
            )
        else:
            yield playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFFLINE]
            )


@pytest.fixture(scope="module")
def result():
    return boxscore.evaluate(TRUTH, BLURRY)


@pytest.fixture(scope="module")
def mixed():
    """The example, with attributes, and with detections of a class that the truth does not label."""
    truth, found = json.loads(TRUTH.read_text()), json.loads(BLURRY.read_text())
    for image in truth["images"]:
        image["camera"] = ["north", "south", "west"][image["id"] % 3]
    for number, record in enumerate(truth["annotations"]):
        record["occluded"] = number % 4 == 0
    names = {each["id"]: each["name"] for each in truth["categories"]}
    strays = [each | {"category_id": None, "score": 1 - each["score"] / 2} for each in found[::5]]
    rows = found + strays
    detections = boxscore.Detections.from_arrays(
        images=[each["image_id"] for each in rows],
        labels=[names.get(each["category_id"], "kite") for each in rows],
        boxes=[each["bbox"] for each in rows],
        scores=[each["score"] for each in rows],
        layout="xywh",
    )
    return boxscore.evaluate(truth, detections)


@pytest.fixture
def opened(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))

    def open_report(subject, **options):
        if isinstance(subject, boxscore.Result):
            options["intervals"] = boxscore.interval(subject, resamples=20)
        url = subject if isinstance(subject, str) else written(subject, tmp_path, **options).as_uri()
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or trouble.append(sent.url)
        )
        page.goto(url)
        return Explorer(page).settled()

    yield open_report
    page.close()
    assert trouble == []


def tally(counts):
    return counts.tp, counts.fp, counts.fn


def expected_count(result, address):
    """Return what Python counts for a link to one model's items."""
    view = dict(parse_qsl(address[1:]))
    show, iou, label = view["show"], float(view.get("iou", 0.5)), view.get("class")
    best = boxscore.errors(result).score
    score = float(view.get("score", str(best)).split(",")[0].replace("all", "0"))
    errors = boxscore.errors(result, iou=iou, score=score)
    if show in ("confused", "spurious", "overlooked"):
        cell = {"confused": (view.get("true"), view.get("detected")), "spurious": (None, label)}
        counts = {
            (each["true"], each["predicted"]): each["count"] for each in errors.confusion.to_json()["cells"]
        }
        return counts[cell.get(show, (label, None))]
    if "slice" in view:
        (found,) = (each for each in boxscore.slices(result).slices if each.title == view["slice"])
        listed = boxscore.mistakes(result)
        inside = np.append(found.object_members, False)[listed.objects]
        inside = found.image_members[listed.images] if found.of == "images" else inside
        return found.objects if show == "objects" else inside.sum()
    if show == "suspect":
        return errors.label_mistakes.likely
    if show == "ignored-objects":
        return result.table("objects")["verdict"].to_pylist().count("ignored")
    if show in ("objects", "hit", "fp", "fn"):
        counts = (errors.best_f1.classes[label] if label else errors.best_f1.overall).sweep.at(score)
        return {"objects": counts.tp + counts.fn, "hit": counts.tp, "fp": counts.fp, "fn": counts.fn}[show]
    types = [] if show == "mistakes" else [show]
    return len(boxscore.mistakes(result, iou=iou, score=score, types=types, classes=[label] if label else []))


def test_it_opens_with_the_answer_and_explains_its_counts_of_objects(opened, result):
    report = opened(result, images=PICTURES)
    expect(report(".headline")).to_have_text(f"{100 * result.map:.1f} mAP")
    expect(report(".facts")).to_contain_text("176 objects (coco xywh): 174 to find, and 2 ignored")
    assert sum(report.numbers("#class-table [data-show=objects]")) == 174
    assert (
        report("#gallery img").evaluate_all("all => Promise.all(all.map(img => img.decode()))") == [None] * 12
    )
    assert report.click(".facts a[href*=ignored]")("#gallery .shape.ignored").count() == 2


@pytest.mark.parametrize("view", [{}, {"iou": 0.75, "score": 0.3, "class": "square"}])
def test_every_link_shows_what_it_counted_and_python_agrees(opened, mixed, view):
    followed = opened(mixed).go(show="mistakes", **view).page.evaluate(FOLLOW_ALL)
    assert len(followed) > 70
    for address, promised, shown in followed:
        assert promised == shown == expected_count(mixed, address), address


def test_every_link_of_a_comparison_shows_what_it_counted(opened):
    compared = boxscore.compare(TRUTH, BLURRY, SHARP, resamples=20)
    for address, promised, shown in opened(compared).page.evaluate(FOLLOW_ALL):
        assert promised == shown, address
        if model := re.search("model=(.)", address):
            assert promised == expected_count(getattr(compared, model[1].lower()), address), address


@pytest.mark.parametrize("limit", [120, 360])
def test_past_the_limit_no_link_promises_more_than_the_file_holds(opened, result, monkeypatch, limit):
    monkeypatch.setattr(contents, "MOST_BOXES_IN_A_FILE", limit)
    report = opened(result)
    expect(report("#cuts")).to_contain_text("none with a score below")
    link = report(".findings a[href*=Cls]")
    count = int(re.fullmatch(r"See the (\d+) detections held here", link.text_content())[1])
    assert 0 < count < boxscore.errors(result).types.counts["Cls"]
    assert len(report.click(link).csv()) == count
    assert report.go(show="fp", score=0).score() > 0
    assert all(promised == shown for _, promised, shown in report.page.evaluate(FOLLOW_ALL))


def test_the_download_holds_the_rows_of_the_list_of_mistakes(opened, mixed):
    report = opened(mixed)
    for view, options in [
        ({"score": 0.6}, {"score": 0.6}),
        ({"score": "all", "iou": 0.8, "class": "star"}, {"score": 0, "iou": 0.8, "classes": "star"}),
        ({"where.camera": "west", "where.occluded": "true"}, {"where": {"camera": "west", "occluded": True}}),
        ({"show": "fn", "where.size": "small"}, {"types": "FN", "where": {"size": "small"}}),
    ]:
        wanted = boxscore.mistakes(mixed, **options).table.to_pylist()
        rows = report.go(**{"show": "mistakes"} | view).csv()
        assert len(rows) == len(wanted) == report.count > 0
        by_rows = {(row["object"], row["detection"]): row for row in rows}
        for each in wanted:
            row = by_rows[
                tuple("" if each[side] is None else str(each[side]) for side in ("object", "detection"))
            ]
            for name, value in each.items():
                if isinstance(value, float):
                    slack = {"score": 0, "iou": 0.01}.get(name, 0.0501)
                    assert float(row[name]) == pytest.approx(value, abs=slack), name
                else:
                    assert row[name].lower() == ("" if value is None else str(value).lower()), name


def test_squares_that_are_taken_for_hexagons(opened):
    result = boxscore.evaluate(TRUTH, SHARP)
    report = opened(result).choose("class", "square").choose("show", "Wrong class")
    assert report.count == len(boxscore.mistakes(result, classes="square", types="Cls")) > 0
    expect(report("#gallery .tag.missed").first).to_have_text("? square")
    in_panel = report.numbers("#class-mistakes tbody tr:first-child a")
    assert in_panel == [report.count, len(boxscore.mistakes(result, classes="square", types="Cls", score=0))]
    report.go(show="mistakes").choose("true", "square").choose("detected", "hexagon").choose(
        "show", "Wrong class"
    )
    assert report.count == len(boxscore.mistakes(result, classes="square", taken_for="hexagon")) > 0


def test_a_finding_leads_to_the_detections_of_all_scores_and_no_card_is_empty(opened, result):
    report = opened(result).click(".findings a[href*=Cls]")
    count = boxscore.errors(result).types.counts["Cls"]
    wrong = [counts[1] for _, counts in report.on_every_page(report.drawn)]
    assert (sum(wrong), min(wrong), report.score()) == (count, 1, 0)
    report.click("[value=crops]")
    assert report("#gallery .card:has(.shape.wrong)").count() == count


@pytest.mark.parametrize(("show", "detected"), [("Cls", "dog"), ("Loc", "cat")])
def test_the_labelled_box_stands_beside_the_detection(opened, show, detected):
    objects = [("cat", [50, 50, 150, 150]), ("dog", [300, 0, 400, 100])]
    found = [("dog", [52, 52, 150, 150], 0.9), ("cat", [100, 50, 200, 150], 0.8), (*objects[1], 0.5)]
    report = opened(boxscore.evaluate(*tables(objects, found))).go(show=show).click("#gallery a")
    assert report("#viewer .missed .outline").get_attribute("d") == "M50 50H150V150H50z"
    expect(report("#viewer .tag.missed")).to_have_text("? cat")
    assert report("#viewer tbody tr:first-child td").all_text_contents()[:2] == [detected, "cat"]


def test_the_slider_redraws_and_reorders_with_the_counts_of_the_api(opened, result):
    report = opened(result)
    assert report.totals() == tally(boxscore.thresholds(result).overall.counts)
    for step in 0, 90:
        score = report.slide(step)
        images, classes = (
            boxscore.errors(result, score=score).images,
            boxscore.thresholds(result, score=score).classes,
        )
        counts = np.c_[images.tp, images.fp, images.fn].tolist()
        worst = sorted(
            zip(images.images.all_names(), counts, strict=True), key=lambda each: -sum(each[1][1:])
        )
        assert report.drawn() == list(map(list, worst[:12]))
        assert report.numbers("#class-table tr:has-text('star') a")[1:] == list(tally(classes["star"].counts))


def test_the_class_table_by_keyboard_and_its_threshold(opened, result):
    report = opened(result)
    page, names = report.page, report("#class-table tbody th:visible")
    by_ap = sorted(result.classes, key=lambda name: result.classes[name].ap)
    expect(names).to_have_text(by_ap)
    page.get_by_role("button", name="AP").first.press("Enter")
    expect(names).to_have_text(by_ap[::-1])
    page.get_by_role("button", name="Class").first.press("Enter")
    report("#search").fill("AR")
    expect(names).to_have_text(["square", "star"])
    page.get_by_role("button", name="Missed").press("Tab")
    report.press("ArrowDown")
    expect(report("#class-name")).to_have_text("star")
    suggested = boxscore.thresholds(result).classes["star"]
    report.click("#class-advice button")
    assert (report.score(), report.totals()) == (suggested.threshold, tally(suggested.counts))


def test_the_images_that_got_worse_are_listed_and_marked(opened):
    compared = boxscore.compare(TRUTH, BLURRY, SHARP, resamples=50)
    report = opened(compared, images=PICTURES)
    expect(report("h1")).to_have_text("B is better than A")
    for change, sign in ("worse", 1), ("better", -1):
        wanted = {each.name: each for each in compared.images if each.change * sign > 0}
        report.click(f".changes a[href*={change}]")
        expect(report(f"#gallery .badge.{change}")).to_have_count(min(len(wanted), 6))
        drawn = report.on_every_page(report.drawn)
        assert {name: tuple(counts) for name, counts in drawn} == {
            f"{letter} · {name}": tally(counts)
            for name, each in wanted.items()
            for letter, counts in (("A", each.a), ("B", each.b))
        }
    score = report.go(show="mistakes", iou=0.5).slide(20, model=1)
    assert report.totals(0) == tally(boxscore.thresholds(compared.a).overall.counts)
    assert report.totals(1) == tally(boxscore.thresholds(compared.b, score=score).overall.counts)


def test_two_files_of_one_name_and_a_loss_through_loose_boxes(opened, tmp_path):
    objects = json.loads(TRUTH.read_text())["annotations"]
    for name, scale in ("v1", 1), ("v2", 0.72):
        (tmp_path / name).mkdir()
        found = [
            {key: each[key] for key in ("image_id", "category_id")}
            | {"bbox": [*each["bbox"][:3], each["bbox"][3] * scale], "score": 0.9}
            for each in objects
        ]
        (tmp_path / name / "predictions.json").write_text(json.dumps(found))
    models = (tmp_path / name / "predictions.json" for name in ("v1", "v2"))
    report = opened(boxscore.compare(TRUTH, *models, resamples=20))
    assert report.page.title() == "v1 against v2 · boxscore"
    expect(report(".changes .cost")).to_have_text(
        [re.compile(r"^\+0.0 .* 0.5$"), re.compile("^-100.0 .* 0.75$")]
    )
    expect(report("#class-ap")).to_have_text("AP 100.0 to 0.0 at IoU 0.75")
    a, b = (report(f"#class-curve [data-name={letter}] path").get_attribute("d") for letter in "AB")
    assert a != b
    assert report.click(".changes li:last-child a[href*=lost]").count == 174
    assert report.click("[value=crops]")("#gallery .card:first-child .shape:is(.hit, .wrong)").count() == 2


def test_a_class_that_only_one_model_reports(opened):
    truth, a = tables([("cat", box(0))], [("cat", box(0), 0.5)])
    b = tables([], [("cat", box(0), 0.5), ("dog", box(0), 0.7)])[1]
    report = opened(boxscore.compare(truth, a, b, resamples=20)).choose("class", "dog")
    assert (report.totals(0), report.totals(1)) == ((0, 0, 0), (0, 0, 0))
    assert report.choose("show", "Ignored detections").count == 1


def test_among_1200_classes_the_envelope_stays_on_or_above_the_curve(opened):
    rng = np.random.default_rng(0)
    images, labels = np.arange(2700), [0] * 1501 + list(range(1, 1200))
    truth = boxscore.Truth.from_arrays(images=images, labels=labels, boxes=[box(0)] * 2700)
    scores = rng.random(2700)
    boxes = [box(0 if right else 50) for right in rng.random(2700) < scores]
    result = boxscore.evaluate(
        truth,
        boxscore.Detections.from_arrays(images=images, labels=labels, boxes=boxes, scores=scores),
        iou=0.5,
    )
    report, curve = opened(result), result.classes["0"].curve()
    raw, envelope = (
        np.array(
            re.findall(r"[\d.]+", report(f"#class-curve [data-name={name}] path").get_attribute("d")), float
        )
        for name in ("Raw", "Interpolated")
    )
    # Heights fall as precision rises, from 180 to 8. After its first point the envelope gives a height first.
    (x, y), (heights, ends) = raw.reshape(-1, 2).T, envelope[2:].reshape(-1, 2).T
    assert (heights[np.searchsorted(ends, x)] <= y).all()
    recalls = (ends[:-1] - envelope[0]) / (ends[-1] - envelope[0]) * curve.recall[-1]
    assert (180 - heights[:-1]) / 172 == pytest.approx(
        curve.precision_at(recalls.clip(max=curve.recall[-1])), abs=0.02
    )


def test_ignored_shapes_have_a_switch_and_start_hidden(opened):
    truth = {
        "images": [
            {"id": 1, "width": 400, "height": 100, "neg_category_ids": [], "not_exhaustive_category_ids": []}
        ],
        "categories": [{"id": label, "name": str(label), "frequency": "f"} for label in (1, 2)],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}],
    }
    found = [{"image_id": 1, "category_id": 2, "bbox": [n, 0, 40, 40], "score": 0.9} for n in range(30)]
    report = opened(boxscore.evaluate(truth, found, "lvis"))
    assert report("#gallery .shape").count() == 1
    assert report.click("[data-field=ignored]")("#gallery .shape.ignored").count() == 30


CUT_FIGURES = """() => [...document.querySelectorAll("#costs span, .stacking tr > *, #class-panel td")]
    .filter((cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        const [own, card] = [text, cell.closest(".card")].map((each) => each.getBoundingClientRect());
        const overflows = cell.matches("td") && cell.scrollWidth > cell.clientWidth;
        return !cell.offsetWidth || own.right > card.right || overflows;
    })
    .map((cell) => cell.textContent)"""


@pytest.mark.parametrize("models", [[BLURRY], [SHARP, BLURRY]])
def test_a_phone_shows_whole_figures(opened, models):
    report = opened(
        boxscore.compare(TRUTH, *models, resamples=20) if models[1:] else boxscore.evaluate(TRUTH, *models)
    )
    for width in 390, 340:
        report.page.set_viewport_size({"width": width, "height": 700})
        report.go(show="mistakes")
        assert report.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert report.page.evaluate(CUT_FIGURES) == []


def test_back_reload_and_links_give_one_state(opened, result):
    report = opened(result)
    page, opening = report.page, (report.count, report.score())
    report.choose("class", "star").choose("show", "False positives").slide(10)
    chosen = report.count, report.score()

    def state():
        menus = tuple(report(f"#{menu} :checked").text_content() for menu in ("class", "show"))
        return *menus, report.settled().count, report.score()

    address = page.url
    # Firefox would keep the page alive meanwhile, which Playwright cannot follow.
    page.evaluate("addEventListener('unload', () => {})" if IS_FIREFOX else "0")
    page.goto("about:blank")
    page.go_back()
    report.settled()
    assert state() == ("star", "False positives", *chosen)
    page.reload()
    report.settled()
    assert (page.url, state()) == (address, ("star", "False positives", *chosen))
    page.evaluate("history.go(-3)")
    expect(report("#reset")).to_be_hidden()
    assert state() == ("Any", "All mistakes", *opening)
    report.go(**{"show": "constructor", "class": "cow", "score": "x", "iou": 7, "open": 99, "page": 1e9})
    assert state() == ("Any", "All mistakes", *opening)


def test_missing_and_misshapen_pictures_are_named(opened, tmp_path):
    Image.new("RGB", (100, 100)).save(tmp_path / "square.png")
    report = opened(named(["cat"], ["square.png", "absent.png"]), images=tmp_path)
    expect(report("#answer .warnings")).to_contain_text(
        "No picture was found for 1 of the 2 images: absent.png"
    )
    expect(report("#answer .warnings")).to_contain_text("square.png is 100 x 100, not 200 x 100")
    expect(report("#gallery .remark")).to_have_text([re.compile("another shape"), "No picture in this file"])
    expect(report("#lacking")).to_contain_text("boxscore view")
    assert [name for name, _ in report.click("#pictured a").drawn()] == ["square.png"]


def test_a_close_look_at_small_false_positives_by_keyboard_and_mouse(opened):
    small = [
        ("cat", [900 + 9 * (n % 6), 500 + 9 * (n // 6), 906 + 9 * (n % 6), 506 + 9 * (n // 6)], 0.9)
        for n in range(24)
    ]
    large = ("cat", [1500, 900, 1900, 1100])
    report = opened(boxscore.evaluate(*tables([large], [*small, (*large, 0.5)])))
    report("#gallery a").press("Enter")
    whole, lit = report.settled().region(), report("#viewer .lit")
    report.press("ArrowDown", "ArrowDown")
    assert lit.locator(".outline").get_attribute("d") == "M909 500H915V506H909z"
    assert lit.evaluate("shape => shape.getBoundingClientRect().width") > 50
    close = report.region()
    report.press("+")
    assert report.region()[2] == pytest.approx(close[2] / 1.5)
    left = report.region()[0]
    report.press("Shift+ArrowRight")
    assert report.region()[0] == pytest.approx(left + close[2] / 12)
    report.press("0")
    assert report.region() == whole

    mouse = report.page.mouse
    report("#viewer .frame").hover()
    mouse.wheel(0, -300)
    expect(report("#zoom-fit")).to_contain_text("2.0")
    doubled = report.region()
    assert doubled[2] == pytest.approx(whole[2] / 2)
    mouse.down()
    mouse.move(100, 300)
    mouse.up()
    report.press("Shift")
    assert report.region()[0] > doubled[0]
    report.press("Escape")
    expect(report("#gallery a")).to_be_focused()
    expect(report.page).not_to_have_url(re.compile("open="))


def test_names_and_values_stay_text_in_the_page_and_the_csv(opened):
    names, values = [*AWKWARD_NAMES, "=1+1"], ['=HYPERLINK("x"),<img src=x>', "@a&b=c#%"]
    images, places = ['"><img src=x>.png', "-2+3.png"], range(len(names))
    truth = {
        "images": [{"id": n, "file_name": images[n], "<i>+": values[n]} for n in range(2)],
        "categories": [{"id": n, "name": names[n]} for n in places],
        "annotations": [
            {"id": 10 * image + n, "image_id": image, "category_id": n, "bbox": [20 * n, 0, 9, 9]}
            for image in range(2)
            for n in places
        ],
    }
    report = opened(boxscore.evaluate(truth, [truth["annotations"][0] | {"score": 0.5}]))
    assert set(report("#class-table tbody th").all_text_contents()) == set(names)
    assert set(names) <= set(report("#confusion tbody th").all_text_contents())
    rows = report.csv()
    assert {row["true_class"] for row in rows} == {*AWKWARD_NAMES, "'=1+1"}
    assert {(row["image"], row["<i>+"]) for row in rows} == {
        (images[0], f"'{values[0]}"),
        ("'-2+3.png", f"'{values[1]}"),
    }
    report.choose("division", "<i>+…")
    for image, value in zip(images, values, strict=True):
        report(".condition:visible select").select_option(label=value)
        assert [name for name, _ in report.settled().drawn()] == [image]
    for name in names:
        assert report.choose("class", name).count == 1
    assert report.click("#gallery a")("img, main i:not([class]), #viewer script").count() == 0


def missed(iou_type, **shapes):
    truth = boxscore.Truth.from_arrays(images=["a"], labels=["cat"], **shapes)
    nothing = {name: np.asarray(values)[:0] for name, values in shapes.items()}
    found = boxscore.Detections.from_arrays(images=[], labels=[], scores=[], **nothing)
    return boxscore.evaluate(truth, found, iou_type=iou_type)


def covers(report, points):
    script = "(path, points) => points.map(([x, y]) => path.isPointInFill(new DOMPoint(x, y)))"
    return report("#gallery .outline").evaluate(script, points)


def test_a_mask_is_drawn_pixel_for_pixel(opened):
    mask = np.random.default_rng(0).random((14, 20)) < 0.6
    mask[:, :3], mask[:, 8:10] = False, True
    centres = [[x + 0.5, y + 0.5] for y in range(14) for x in range(20)]
    assert covers(opened(missed("segm", masks=[mask])), centres) == mask.ravel().tolist()


def test_an_oriented_box_is_not_its_bounds(opened):
    report = opened(missed("obb", quads=[[[50, 0], [100, 50], [50, 100], [0, 50]]]))
    assert covers(report, [[50, 50], [10, 10]]) == [True, False]


def test_a_pose_shows_its_labelled_points(opened):
    report = opened(missed("keypoints", keypoints=[[[10 + n, 20 + n * n, 2 * (n > 4)] for n in range(17)]]))
    assert report("#gallery .joints").get_attribute("d").count("M") == 12
    assert report("#gallery .outline").get_attribute("d").count("L") == 12


@pytest.mark.parametrize(
    ("objects", "detections", "counts"),
    [([("cat", box(0))], [("cat", box(0), 1)], (1, 0, 0)), ([], [("cat", box(0), 0.5)], (0, 0, 0))],
)
def test_nothing_wrong_and_nothing_to_find(opened, objects, detections, counts):
    report = opened(boxscore.evaluate(*tables(objects, detections)))
    assert report.totals() == counts
    expect(report("#nothing")).to_be_visible()
    assert not re.search(r"\bnan\b|(?<!is )undefined|null", report("main").inner_text().lower())


def test_the_server_gives_the_same_page_with_whole_pictures_and_masks(opened, tmp_path):
    truth, found = outlined()
    for image in truth["images"]:
        image["file_name"] = f"{image['id']}.png"
        Image.new("RGB", (3200, 600)).save(tmp_path / image["file_name"])
    result = boxscore.evaluate(truth, found, iou_type="segm")
    with serving(result, tmp_path) as server:
        report = opened(server.address).choose("iou", "0.75")
        assert len(report.csv()) == len(boxscore.mistakes(result, iou=0.75, score=report.score()))
        report.click("#gallery a")
        assert report("#viewer img").evaluate("img => img.decode().then(() => img.naturalWidth)") == 3200
        assert report("#viewer .shape.mask").count() == report("#viewer .shape").count() > 0


@chromium_only
def test_dark_and_print(opened, tmp_path):
    report = opened(named([f"class {n}" for n in range(130)], size=(2000, 100)))
    report.page.emulate_media(color_scheme="dark")
    expect(report("body")).to_have_css("background-color", "rgb(16, 19, 25)")
    report.page.emulate_media(media="print")
    expect(report("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(report("#download")).to_be_hidden()
    # Only such a header is repeated on each sheet.
    expect(report("#class-table thead")).to_have_css("break-inside", "avoid")
    expect(report("#class-table thead")).to_have_css("display", "table-header-group")
    expect(report("#class-table thead button").first).to_have_css("display", "contents")
