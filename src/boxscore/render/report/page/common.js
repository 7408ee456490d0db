// The scripts of this folder are joined into one module, in the order that report.html lists them.

const data = JSON.parse(document.getElementById("data").textContent);
const compared = data.models.length > 1;
const byId = (id) => document.getElementById(id);
const letterOf = (model) => "AB"[model];
const thousands = (count) => count.toLocaleString("en");
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Children are nodes or text, never markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const tableRow = (heading, ...cells) =>
  html("tr", {}, html("th", { scope: "row" }, heading), ...cells.map((cell) => html("td", {}, cell)));
