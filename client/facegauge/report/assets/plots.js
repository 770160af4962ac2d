// Draws the Plot records of content.py with plotly.

const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  toImageButtonOptions: { format: "svg" },
};
const DASHES = { solid: "none", dash: "7 3", dot: "2 3", dashdot: "7 3 2 3" };
const SYMBOLS = {
  circle: "M8 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  diamond: "M12 0l6 6-6 6-6-6z",
  square: "M8 2h8v8h-8z",
  x: "M7 3l2-2 3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3z",
};

// plotly reads tags and %{...} in its labels.
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);

function axisLayout(axis) {
  const layout = {
    title: { text: plain(axis.title), font: { size: 12 }, standoff: 8 },
    type: axis.log ? "log" : "linear",
    gridcolor: "#eceff2",
    linecolor: "#b9c0ca",
    zeroline: false,
    automargin: true,
    hoverformat: axis.percent ? ".4~p" : ".4~r",
  };
  if (axis.log) Object.assign(layout, { dtick: axis.limits ? 1 : "D2", tickformat: "~r" });
  if (axis.percent) layout.tickformat = "~p";
  if (axis.limits) layout.range = axis.log ? axis.limits.map(Math.log10) : axis.limits;
  if (axis.whole_numbers && Math.abs(axis.limits[1] - axis.limits[0]) < 8) layout.dtick = 1;
  if (axis.categories.length) {
    layout.tickvals = [...axis.categories.keys()];
    layout.ticktext = axis.categories.map(plain);
  }
  return layout;
}

function errorBars(values, intervals, color) {
  const reach = (end) => intervals.map((ends, index) => (ends[end] === null ? 0 : Math.abs(ends[end] - values[index])));
  return { visible: intervals.length > 0, arrayminus: reach(0), array: reach(1), color, thickness: 1.5, width: 0 };
}

function trace(series, plot) {
  const { x, y, colour: color, style } = series;
  const values = ["x", "y"]
    .filter((axis) => plot[axis].title && !plot[axis].categories.length)
    .map((axis) => `${plain(plot[axis].title)}: %{${axis}}`);
  const heading = series.labels.length ? "%{text}" : plain(series.name);
  return {
    x,
    y,
    mode: style !== "points" && x.length > 1 ? "lines" : series.print_labels ? "markers+text" : "markers",
    line: { color, dash: series.dash, width: style === "line" ? 1.8 : 1 },
    marker: { color, symbol: series.symbol, size: 8 },
    fill: style === "area" ? "tozeroy" : "none",
    fillcolor: `${color}55`,
    text: series.labels.map(plain),
    textposition: "top center",
    textfont: { size: 10 },
    cliponaxis: style !== "points",
    error_x: errorBars(x, series.x_intervals, color),
    error_y: errorBars(y, series.y_intervals, color),
    ...(style === "guide"
      ? { hoverinfo: "skip" }
      : { hovertemplate: [`<b>${heading}</b>`, ...values].join("<br>") + "<extra></extra>" }),
  };
}

function legendEntry(series) {
  const shape = {
    points: `<path d="${SYMBOLS[series.symbol]}" stroke="none"/>`,
    area: `<path d="M4 1h16v10h-16z" fill-opacity="0.4"/>`,
  }[series.style] ?? `<path d="M0 6h24" stroke-width="2" stroke-dasharray="${DASHES[series.dash]}"/>`;
  const button = document.createElement("button");
  button.innerHTML = `<svg width="24" height="12" fill="${series.colour}" stroke="${series.colour}">${shape}</svg>`;
  button.append(series.name);
  button.ariaPressed = "true";
  return button;
}

function drawFigure(figure) {
  figure.classList.add("drawn");
  const plots = JSON.parse(figure.querySelector("script").textContent);
  const frames = figure.querySelectorAll(".plot");
  plots.forEach((plot, index) => {
    const layout = {
      xaxis: axisLayout(plot.x),
      yaxis: axisLayout(plot.y),
      margin: { l: 56, r: 24, t: 12, b: 44 },
      font: { family: getComputedStyle(figure).fontFamily, size: 11, color: "#1c2430" },
      hovermode: "closest",
      hoverlabel: { bgcolor: "#fff" },
      showlegend: false,
    };
    Plotly.newPlot(frames[index], plot.series.map((series) => trace(series, plot)), layout, CONFIG);
  });

  const named = new Map(plots.flatMap((plot) => plot.series).map((series) => [series.name, series]));
  named.delete("");
  for (const [name, series] of named) {
    const button = figure.querySelector(".legend").appendChild(legendEntry(series));
    button.addEventListener("click", () => {
      const visible = button.ariaPressed === "false";
      button.ariaPressed = String(visible);
      plots.forEach((plot, index) => {
        const traces = [...plot.series.keys()].filter((position) => plot.series[position].name === name);
        if (traces.length) Plotly.restyle(frames[index], { visible }, traces);
      });
    });
  }
}
