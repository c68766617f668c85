// A typed row, routed as tree/route.py routes it. `model.routes` holds the whole tree, drawn or not.
const [THRESHOLD, LEVELS, LINEAR, EUCLIDEAN] = [0, 1, 2, 3];
const MICROSECONDS = { d: 864e8, h: 36e8, min: 6e7, s: 1e6 };

// Each gives a cell, or undefined for text that it cannot read.
const readers = {
  number(text) {
    if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
    if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) return Number(text);
  },
  datetime(text) {
    const parts = text.match(/^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?)(?:\.(\d{1,6}))? ?(Z|[+-]\d\d:\d\d)?)?$/);
    if (!parts) return;
    const [, day, time = "00:00", fraction = "", zone = "Z"] = parts, moment = Date.parse(`${day}T${time}${zone}`);
    if (!Number.isNaN(moment) && new Date(day).toISOString().startsWith(day)) return moment * 1000 + Number(fraction.padEnd(6, "0"));
  },
  duration(text) {
    if (!/^-?(\d+(\.\d+)? ?(d|h|min|s) ?)+$/.test(text)) return;
    const parts = [...text.matchAll(/([\d.]+) ?([a-z]+)/g)].map(([, count, unit]) => Math.round(count * MICROSECONDS[unit]));
    return (text[0] === "-" ? -1 : 1) * parts.reduce((sum, part) => sum + part);
  },
};

function cellOf(field) {
  const text = field.value.trim(), markers = model.markers[field.dataset.column] ?? [];
  if (!text || markers.includes(text)) return NaN;
  if (!field.dataset.kind) return Number(text);
  const cell = readers[field.dataset.kind](text);
  return field.dataset.kind === "number" && markers.some((marker) => readers.number(marker) === cell && cell !== undefined) ? NaN : cell;
}

// The child that one question picks, or -1.
function answer([kind, subject, test, flipped], cells) {
  if (kind === LEVELS) return test.findIndex((codes) => codes.includes(cells[subject]));
  let value = kind === THRESHOLD ? cells[subject] : 0;
  for (const [column, factor, centre] of kind === THRESHOLD ? [] : subject) {
    const part = factor * (cells[column] - centre);
    value += kind === LINEAR ? part : kind === EUCLIDEAN ? part * part : Math.abs(part);
  }
  if (kind === EUCLIDEAN) value = Math.sqrt(value);
  return Number.isNaN(value) ? -1 : Number(value > Number(test) !== Boolean(flipped));
}

// The nodes that a row passes, its leaves with their shares, and the leaf that `apply` gives.
function route(cells) {
  const passed = new Set(), leaves = [], waiting = [[0, 1, true]];
  let main;
  for (const [id, share, isMain] of waiting) {
    passed.add(id);
    if (!Array.isArray(model.routes[id])) {
      leaves.push([model.values[model.routes[id]], share]);
      if (isMain) main = id;
      continue;
    }
    const [first, missingChild, ...questions] = model.routes[id];
    const child = questions.map((question) => answer(question, cells)).find((picked) => picked >= 0);
    if (child !== undefined || !model.divisions) {
      waiting.push([first + (child ?? missingChild), share, isMain]);
      continue;
    }
    const parts = [...model.divisions[id], model.divisions[id].reduce((rest, part) => rest - part, 1)];
    parts.forEach((part, at) => waiting.push([first + at, share * part, isMain && at === missingChild]));
  }
  return { passed, leaves, main };
}

function predictionText(leaves) {
  if (leaves.some(([value]) => !value)) return "Withheld: a leaf of one training row would show its target";
  return model.outputs.map((name, output) => {
    const mean = leaves[0][0][output].map((_, at) => leaves.reduce((sum, [value, share]) => sum + share * value[output][at], 0));
    const best = mean.findIndex((share) => share >= Math.max(...mean) - 1e-8); // shares have nine digits
    const number = mean[0].toLocaleString("en", Math.abs(mean[0]) < 1e5 ? { maximumSignificantDigits: 6 } : { maximumFractionDigits: 0 });
    return `${name}: ${model.classes ? `${model.classes[output][best]} (${+(100 * mean[best]).toFixed(1)}%)` : number}`;
  }).join(", ");
}

function showTrace(path, leaf, ...words) {
  view.path = path;
  byId("outcome").dataset.leaf = leaf;
  byId("outcome").replaceChildren(...words);
  draw();
}

function trace() {
  const cells = {}, fields = [...byId("row").querySelectorAll("[data-column]")];
  for (const field of fields) field.ariaInvalid = (cells[field.dataset.column] = cellOf(field)) === undefined;
  const unread = fields.find((field) => cells[field.dataset.column] === undefined);
  if (unread) return showTrace(null, "", `Cannot read ${unread.previousElementSibling.textContent}. It should look like ${model.examples[unread.dataset.kind]}.`);
  const { passed, leaves, main } = route(cells), drawn = [...passed].filter((id) => nodes.has(id));
  const where = leaves.length > 1 ? `The mean of ${leaves.length} leaves, which share the row` : `Leaf ${main}${nodes.has(main) ? "" : ", inside a folded part"}`;
  drawn.forEach(unfoldTo);
  showTrace(passed, main, element("b", predictionText(leaves)), element("br"), where);
  bringIntoView(nodes.has(main) ? main : drawn.at(-1));
}

byId("row").addEventListener("input", trace);
byId("row").addEventListener("submit", (event) => (event.preventDefault(), trace()));
byId("row").addEventListener("reset", () => {
  for (const field of byId("row").elements) field.ariaInvalid = null;
  showTrace(null, "");
});
