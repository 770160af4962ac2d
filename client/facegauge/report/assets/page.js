// Sorting tables, switching views, and drawing each figure when it comes near the screen.

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const first = heading.classList.contains("text") ? "ascending" : "descending";
  const second = first === "ascending" ? "descending" : "ascending";
  const order = heading.ariaSort === first ? second : first;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = order;

  const sign = order === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[heading.cellIndex]);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x && y) return sign * (x - y);
    // Cells without a number go last in either order.
    if (x || y) return x ? -1 : 1;
    return sign * collator.compare(a.textContent, b.textContent);
  });
  table.tBodies[0].append(...rows);
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawOnce(entry.target)),
  { rootMargin: "300px" },
);
const undrawnFigures = (root) => root.querySelectorAll("figure:has(.plot):not(.drawn)");

function drawOnce(figure) {
  nearScreen.unobserve(figure);
  if (figure.isConnected && !figure.classList.contains("drawn")) drawFigure(figure);
}

function setUpViews(views) {
  const stage = views.querySelector(".view");
  const menus = [...views.querySelectorAll("select")];
  const choices = [...views.querySelectorAll("template")].map((template) => ({
    labels: JSON.parse(template.dataset.labels),
    figure: template.content.querySelector("figure") ?? stage.querySelector("figure"),
  }));

  // Not every combination exists, so the other menus keep their settings only as far as they can.
  function show(changed) {
    const kept = (choice) => menus.filter((menu, index) => menu.value === choice.labels[index]).length;
    const chosen = choices
      .filter((choice) => choice.labels[changed] === menus[changed].value)
      .reduce((best, choice) => (kept(choice) > kept(best) ? choice : best));
    menus.forEach((menu, index) => (menu.value = chosen.labels[index]));
    stage.replaceChildren(chosen.figure);
    undrawnFigures(stage).forEach(drawOnce);
  }

  menus.forEach((menu, index) => {
    for (const label of new Set(choices.map((choice) => choice.labels[index]))) menu.add(new Option(label, label));
    menu.parentElement.hidden = menu.length < 2;
    menu.addEventListener("change", () => show(index));
  });
}

document.querySelectorAll(".views").forEach(setUpViews);
undrawnFigures(document).forEach((figure) => nearScreen.observe(figure));
addEventListener("beforeprint", () => undrawnFigures(document).forEach(drawOnce));
addEventListener("click", (event) => {
  const heading = event.target.closest("thead th");
  if (heading) sortBy(heading);
});
