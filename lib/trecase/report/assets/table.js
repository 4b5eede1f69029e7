// The table of all genes: filters, sorting and pages. A row is a gene with the results of one level.
// All that the reader chooses is in `choices`, and in the page's address.
const PAGE = 15;
const isImprinted = (call) => call === "maternal" || call === "paternal";
const FILTERS = ["filter", "chromosome", "note"];
const CONTROLS = ["search", ...FILTERS, "level"];
const firstSort = layout.words.imprinting.some(isImprinted) ? "imprinting_fdr" : "strain_fdr";
const DEFAULTS = { ...Object.fromEntries(CONTROLS.map((id) => [id, ""])), sort: firstSort, order: "up", page: "1", gene: "" };
const choices = { ...DEFAULTS };
const state = { levels: [], rows: [], found: undefined, chosen: undefined, turn: 0 };
const collator = new Intl.Collator("en", { numeric: true });

function passing() {
  const { filter, chromosome, note } = choices;
  const untested = (_, gene) => !state.levels.some((x) => isTested(x, gene));
  const selection = filter === "untested" ? untested : filter ? isIn(filter) : () => true;
  return (x, gene) => (!chromosome || names.chrom[gene] === chromosome) && (!note || ownNotes(x.note(gene)).includes(note)) && selection(x, gene);
}

/** Of the levels in which a gene passes, that with the most to say: a call, then the lowest FDR. */
function bestLevel(gene, passes) {
  let [best, least] = [undefined, Infinity];
  for (const x of state.levels) {
    if (!passes(x, gene)) continue;
    const called = isImprinted(x.imprinting(gene)) || isImprinted(x.imprinting_shared(gene)) || x.x_inactivation(gene) === "escapes";
    const fdr = [x.imprinting_fdr(gene), 1 + x.strain_fdr(gene), isTested(x, gene) ? 3 : 4].find((y) => !Number.isNaN(y));
    const rank = Math.log(fdr) - 1000 * called;
    if (rank < least) [best, least] = [x, rank];
  }
  return best;
}

function arrange() {
  const [found, passes] = [search(choices.search.trim()), passing()];
  const column = COLUMNS.find(({ key }) => key === choices.sort) ?? COLUMNS[0];
  const [compare, order] = [column.format ? (x, y) => x - y : collator.compare, choices.order === "up" ? 1 : -1];
  const [rows, hidden] = [[], []];
  for (let gene = 0; gene < layout.genes; gene++) {
    const exact = found.exact.has(gene);
    if (!exact && !found.contains(gene)) continue;
    const level = bestLevel(gene, passes);
    if (!level) {
      if (exact || (found.terms.length && !found.exact.size)) hidden.push(gene);
      continue;
    }
    const value = column.value(level, gene);
    rows.push({ gene, level, exact, value, effect: level.parent_log2fc(gene) || 0, blank: value === "" || Number.isNaN(value) });
  }
  rows.sort((x, y) => y.exact - x.exact || x.blank - y.blank || (x.blank ? x.effect - y.effect : order * compare(x.value, y.value)));
  Object.assign(state, { rows, found });
  byId("message").textContent = shortfall(found, rows, hidden);
  byId("unfilter").hidden = !hidden.length;
}

const lastPage = () => Math.max(Math.ceil(state.rows.length / PAGE), 1);

function draw() {
  const page = Math.min(Math.max(parseInt(choices.page) || 1, 1), lastPage());
  const start = (page - 1) * PAGE;
  const shown = state.rows.slice(start, start + PAGE);
  const lines = shown.map(({ gene, level }) => {
    const cells = COLUMNS.slice(1).map((column) => html("td", { class: cellStyle(column, level, gene) }, cellText(column, level, gene)));
    const line = html("tr", { "data-row": gene }, html("td", {}, html("button", {}, nameOf(gene))), ...cells);
    line.onclick = async () => {
      choices.gene = names.gene[gene];
      await showGene();
      byId("gene").scrollIntoView({ block: "nearest" });
      remember("pushState");
    };
    return line;
  });
  byId("table").tBodies[0].replaceChildren(...lines);
  for (const { key, header } of COLUMNS) {
    header.ariaSort = key !== choices.sort ? "none" : choices.order === "up" ? "ascending" : "descending";
  }
  byId("count").textContent = shown.length
    ? `${asCount(start + 1)} to ${asCount(start + shown.length)} of ${asCount(state.rows.length)} gene${state.rows.length > 1 ? "s" : ""}`
    : `No gene matches${choices.level ? ` in ${choices.level}. Try “Any level”` : ""}.`;
  choices.page = String(page);
  byId("previous").ariaDisabled = page === 1; // a disabled button would lose the focus
  byId("next").ariaDisabled = page === lastPage();
}

/** The gene that was chosen, or else the first row; but never one whose name only resembles the search. */
function chosenRow() {
  const [first] = state.rows;
  if (!choices.gene) return first?.exact || !state.found.terms.length ? first : undefined;
  const gene = names.gene.includes(choices.gene) ? names.gene.indexOf(choices.gene) : named(choices.gene)[0];
  if (gene === undefined) byId("message").textContent = shortfall({ terms: [choices.gene] }, [], []);
  else return state.rows.find((row) => row.gene === gene) ?? { gene, level: bestLevel(gene, () => true) };
}

/** The table's rows stay as they are, so that the keyboard keeps its place. */
async function showGene() {
  const row = (state.chosen = chosenRow());
  for (const line of byId("table").tBodies[0].rows) line.classList.toggle("chosen", Number(line.dataset.row) === row?.gene);
  const view = row ? await geneView(row.gene, row.level).catch((error) => [html("p", {}, error.message)]) : [];
  if (state.chosen !== row) return; // a later choice has overtaken this one
  const hadFocus = byId("gene").contains(document.activeElement);
  byId("gene").replaceChildren(...view);
  byId("gene").hidden = !view.length;
  if (hadFocus) byId("gene").querySelector("a")?.focus();
  for (const box of byId("gene").querySelectorAll(".wide")) { // of many levels, bring the chosen one into sight
    const below = box.querySelector(".chosen")?.getBoundingClientRect().top - box.getBoundingClientRect().top;
    box.scrollTop = below - box.clientHeight / 2;
  }
}

async function update(changes) {
  const turn = ++state.turn;
  Object.assign(choices, changes);
  for (const id of CONTROLS) {
    if (byId(id).value !== choices[id]) byId(id).value = choices[id];
    if (byId(id).selectedIndex < 0) byId(id).value = choices[id] = ""; // the address is of another report
  }
  try {
    const levels = choices.level ? [await resultsOf(layout.levels.findIndex(({ name }) => name === choices.level))] : await allLevels();
    if (turn !== state.turn) return;
    state.levels = levels;
  } catch (error) {
    byId("count").textContent = error.message;
    return;
  }
  arrange();
  draw();
  const shown = showGene();
  remember();
  await shown;
}

/** Put the choices into the address. Without any, the address of a section stays. */
function remember(how = "replaceState") {
  const address = new URLSearchParams(Object.entries(choices).filter(([key, value]) => value !== DEFAULTS[key]));
  history[how]("seen", "", String(address) || location.hash.includes("=") ? `#${address}` : location.href);
}

/** At an address that has been seen, the browser itself returns to where the reader was. */
async function follow() {
  const [address, isNew] = [new URLSearchParams(location.hash.slice(1)), !history.state];
  const hasChoices = location.hash.includes("=");
  if (isNew && !hasChoices && state.found) return remember(); // a section of the page
  await update(Object.fromEntries(Object.entries(DEFAULTS).map(([key, value]) => [key, address.get(key) ?? value])));
  if (isNew && hasChoices) goToGenes();
}

function goToGenes() {
  byId("genes").focus({ preventScroll: true });
  byId("genes").scrollIntoView();
}

function download() {
  const safe = (x) => (/^[=+\-@]/.test(x) ? `'${x}` : x).replace(/\s/g, " "); // no formula for a spreadsheet
  const text = (x) => (typeof x === "string" ? safe(x) : Number.isNaN(x) ? "" : x.toPrecision(3));
  const lines = state.rows.map(({ gene, level }) => [names.gene[gene], ...COLUMNS.map(({ value }) => value(level, gene))].map(text).join("\t"));
  const header = ["id", ...COLUMNS.map(({ key }) => key)].join("\t");
  const href = URL.createObjectURL(new Blob([[header, ...lines, ""].join("\n")], { type: "text/tab-separated-values" }));
  html("a", { href, download: "selected_genes.tsv" }).click();
}

function offer(id, all, options) {
  byId(id).append(...[["", all], ...options].map(([value, label]) => html("option", { value }, label)));
  byId(id).hidden = options.length < (id === "note" ? 1 : 2);
}

const distinct = (texts) => [...new Set(texts)].filter(Boolean).sort(collator.compare).map((text) => [text, text.replaceAll("`", "")]);
offer("filter", "All genes", [...layout.selections, ["untested", "Not tested"]]);
offer("chromosome", "Any chromosome", distinct(names.chrom));
offer("note", "Any note, or none", distinct(layout.words.note.flatMap(ownNotes)));
offer("level", "Any level", layout.levels.map(({ name }) => [name, name]));

for (const column of COLUMNS) {
  column.header = html("th", { class: column.format ? "number" : "" }, html("button", {}, column.heading));
  column.header.onclick = () => update({ sort: column.key, order: choices.sort === column.key && choices.order === "up" ? "down" : "up", page: "1" });
}
byId("table").tHead.append(html("tr", {}, ...COLUMNS.map(({ header }) => header)));

const shownGene = () => (state.chosen ? names.gene[state.chosen.gene] : "");
for (const id of CONTROLS) {
  byId(id).oninput = () => update({ [id]: byId(id).value, page: "1", gene: id === "level" ? shownGene() : "" });
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    choices.page = String(Number(choices.page) + step);
    draw();
    remember();
  };
}
byId("unfilter").onclick = () => {
  byId("search").focus();
  update(Object.fromEntries(FILTERS.map((id) => [id, ""])));
};
byId("download").onclick = download;
for (const link of document.querySelectorAll(".card a")) link.onclick = () => void (link.hash === location.hash && goToGenes());
addEventListener("hashchange", follow);
await follow();
