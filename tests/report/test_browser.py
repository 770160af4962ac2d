"""The report in headless Chromium, with no network."""

import shutil

import pytest

from tests.report.pages import ODD_MODELS, ODD_REAL, ODD_SYNTHETIC

playwright = pytest.importorskip("playwright.sync_api")

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium, args=QUIET) as browser,
    ):
        yield browser


@pytest.fixture
def open_report(browser):
    """Opens a folder's report, and afterwards checks that it logged no error and asked for nothing else."""
    problems = []
    with browser.new_context(offline=True, viewport={"width": 1366, "height": 800}) as context:
        context.set_default_timeout(120_000)

        def opened(out):
            page, address = context.new_page(), (out / "report.html").as_uri()
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("pageerror", problems.append)
            page.on("request", lambda request: request.url != address and problems.append(request.url))
            page.goto(address)
            return page

        yield opened
    assert not problems


def figure(page, name):
    return page.locator(f"figure[data-name='{name}']")


def drawn(page, name):
    figure(page, name).scroll_into_view_if_needed()
    figure(page, name).locator(".trace").first.wait_for(state="attached")
    return figure(page, name)


def menu(page, name, heading):
    return page.locator(".views", has=figure(page, name)).get_by_label(heading)


def test_tables_sort_menus_switch_and_plots_wait_until_seen(open_report, published):
    page = open_report(published)
    table = figure(page, "scores")
    column = table.locator("thead th").all_text_contents().index("ControlFace10k") + 1

    def shown():
        return [float(text) for text in table.locator(f"tbody td:nth-child({column})").all_text_contents()]

    before = shown()
    assert len(before) == 24 and before != sorted(before, reverse=True)
    table.get_by_role("button", name="ControlFace10k").click()
    assert shown() == sorted(before, reverse=True)
    table.get_by_role("button", name="ControlFace10k").click()
    assert shown() == sorted(before)

    menu(page, "scores", "Metric").select_option("EER")
    assert "IJB-C" in table.locator("thead th").all_text_contents()

    assert figure(page, "ranks").locator("svg").count() == 0
    assert drawn(page, "ranks").locator(".point").count() == 21 * 5
    # IJB-C has no accuracy, so the other menu must give way.
    menu(page, "ranks", "Dataset").select_option("IJB-C")
    assert menu(page, "ranks", "Metric").input_value() == "EER"
    assert drawn(page, "ranks").locator(".point").count() == 21 * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366


def test_names_stay_text_in_tables_legends_axes_and_hovers(open_report, run):
    page = open_report(run)
    for name in page.locator("figure:has(.plot)").evaluate_all("all => all.map(each => each.dataset.name)"):
        drawn(page, name)
    assert page.locator("main :is(img, a, i, u, s, br)").count() == 0
    assert page.locator("h1").text_content() == "<u>A title</u>"
    assert set(figure(page, "models").locator("tbody th").all_text_contents()) == set(ODD_MODELS)
    assert set(figure(page, "roc-det").locator(".legend button").all_text_contents()) == set(ODD_MODELS)

    menu(page, "ranks", "Dataset").select_option(ODD_SYNTHETIC)
    plot = drawn(page, "ranks").locator(".plot").first
    assert plot.locator(".xtitle").text_content() == f"Rank on {ODD_REAL}"
    hovers, healthy = [], ODD_MODELS[:-1]
    for point in range(len(healthy)):
        plot.evaluate("(plot, pointNumber) => Plotly.Fx.hover(plot, [{curveNumber: 1, pointNumber}])", point)
        page.wait_for_function(
            "seen => !seen.includes(document.querySelector('.hovertext')?.textContent ?? '')",
            arg=["", *hovers],
        )
        hovers.append(plot.locator(".hovertext").text_content())
    assert {text.split("Rank on")[0] for text in hovers} == set(healthy)
    assert all(f"Rank on {ODD_SYNTHETIC}: " in text for text in hovers)
