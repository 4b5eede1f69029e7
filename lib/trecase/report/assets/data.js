// Unpacks the blocks that report/data.py wrote. Users' text only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const layout = JSON.parse(byId("layout").textContent);

function once(compute) {
  const results = new Map();
  return (key) => (results.has(key) ? results : results.set(key, compute(key))).get(key);
}

function fromFile(name) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `report-data/${name}.js` });
    script.onload = () => resolve(script.dataset.block);
    script.onerror = () => reject(new Error("This needs the folder report-data, which belongs beside this page."));
    document.head.append(script);
  });
}

async function inflated(name) {
  const text = atob(byId(`block-${name}`)?.textContent ?? (await fromFile(name)));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

/** The numbers that `_planes` packed. */
async function numbersIn(name) {
  const planes = new Uint8Array(await (await inflated(name)).arrayBuffer());
  const size = planes.length / 4;
  const numbers = new Float64Array(size);
  for (let i = 0; i < size; i++) {
    const code = planes[i] | (planes[size + i] << 8) | (planes[2 * size + i] << 16) | (planes[3 * size + i] << 24);
    numbers[i] = code === 1 ? NaN : (code >>> 1) * (code & 1 ? -1 : 1);
  }
  return numbers;
}

const names = await (await inflated("names")).json();
const nameOf = (gene) => names.symbol[gene] || names.gene[gene];

/** For each of `layout.selections` and each level, a bit per gene. */
const selected = new Uint8Array(await (await inflated("selections")).arrayBuffer());

function isIn(key) {
  const first = layout.selections.findIndex(([name]) => name === key) * layout.levels.length;
  return ({ number }, gene) => (selected[(first + number) * Math.ceil(layout.genes / 8) + (gene >> 3)] >> (gene & 7)) & 1;
}

/** A level's results: for each column, a function from a gene's row to its value. */
const resultsOf = once(async (number) => {
  const numbers = await numbersIn(`level-${number}`);
  const reader = (name) => {
    const start = layout.stored.indexOf(name) * layout.genes;
    const [words, scale] = [layout.words[name], layout.scales[name]];
    if (!has(name)) return () => (words ? "" : NaN);
    if (words) return (gene) => words[numbers[start + gene]];
    return name.endsWith("_fdr") ? (gene) => 10 ** (numbers[start + gene] / scale) : (gene) => numbers[start + gene] / scale;
  };
  const columns = Object.keys({ ...layout.words, ...layout.scales });
  return { ...Object.fromEntries(columns.map((name) => [name, reader(name)])), ...layout.levels[number], number };
});
const allLevels = () => Promise.all(layout.levels.map((_, number) => resultsOf(number)));
const severalLevels = layout.levels.length > 1;
const has = (column) => layout.stored.includes(column);

const countBlock = once((block) => numbersIn(`counts-${block}`));

/** Every sample, with the gene's `total`, `a`, `b`, and `expected` share of B: NaN where there is none. */
async function countsOf(gene) {
  const stored = await countBlock(Math.floor(gene / layout.genesPerBlock));
  const start = (gene % layout.genesPerBlock) * layout.samples.length;
  return layout.samples.map((sample) => {
    const [total, a, b, perMille] = [0, 1, 2, 3].map((kind) => stored[(kind * stored.length) / 4 + start + sample.column]);
    return { ...sample, total, a, b, share: b / (a + b), expected: perMille / 1000, perMillion: total / (sample.millions || NaN) };
  });
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
