// The charts, drawn from the same definitions as the chart files.

const embedded = new Map();

// Drawings of one container wait for each other, so that the last one asked for is the one that stays.
function drawChart(container, spec) {
  const draw = async (previous) => {
    previous?.finalize();
    const fitted = { ...spec, width: "container", autosize: { type: "fit-x", contains: "padding" } };
    // With `ast`, Vega interprets its expressions, which the page's security policy would not let it compile.
    return vegaEmbed(container, fitted, { renderer: "svg", actions: false, tooltip: false, ast: true });
  };
  embedded.set(container, Promise.resolve(embedded.get(container)).then(draw));
}

for (const container of document.querySelectorAll("[data-chart]")) drawChart(container, data.charts[container.dataset.chart]);
