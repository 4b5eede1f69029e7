// The view of one gene: its estimates, and its counts in every sample.
const naming = (text, strains) => (onePair || !text ? text : `${text} ${strains}`);

/** A column is a heading, a function from a row to its text, and one to its class. Empty columns are left out. */
function plainTable(columns, rows, chosen) {
  const kept = columns.filter(([, value]) => rows.some((row) => value(row) !== ""));
  const cell = ([, value, style], row) => html("td", { class: style?.(row) ?? "" }, value(row));
  const head = html("tr", {}, ...kept.map(([heading, , style]) => html("th", style?.(rows[0]) === "number" ? { class: "number" } : {}, heading)));
  const body = rows.map((row) => html("tr", row === chosen ? { class: "chosen" } : {}, ...kept.map((column) => cell(column, row))));
  return html("div", { class: "wide" }, html("table", {}, head, ...body));
}

/** A line for each test: what it asks, its own estimate, and its FDR. */
function estimates(gene, x) {
  const [a, b] = x.strains;
  const joined = (...parts) => parts.filter(Boolean).join(", ");
  const before = (words, text) => text && `${words} ${text}`;
  const after = (text, words) => text && `${text} ${words}`;
  const ratio = (effect) =>
    joined(before(`log2 ${ratioOf(x)} =`, withInterval(x, gene, effect)), before("or", after(asPercent(1 - maternalShare(x[`${effect}_log2fc`](gene))), b)));
  const bySex = (effect, format) => joined(...["female", "male"].map((sex) => after(format(x[`${effect}_${sex}_log2fc`](gene)), `in ${sex}s`)));
  const call = x.imprinting(gene);
  const agree = x.imprinting_strength(gene) && ["the crosses disagree", "the crosses agree"][x.crosses_agree(gene)];
  const reads = joined(after(asPercent(x.maternal_share_ab(gene)), `in ${a} x ${b}`), after(asPercent(x.maternal_share_ba(gene)), `in ${b} x ${a}`), agree);
  const higher = before("higher in", x.higher_strain(gene)) || (Number.isNaN(x.strain_fdr(gene)) ? "" : "not significant");
  const lines = [
    ["Imprinting", call && joined(asCall(call), x.imprinting_strength(gene)), callFdr(x, gene), call],
    ["With other levels", severalLevels && borrowed(x, gene), NaN, x.imprinting_shared(gene)],
    [shareHeading, call && withInterval(x, gene, "parent")],
    ["Raw maternal reads", call && reads],
    ["Parent effect, females against males", before("maternal share", bySex("parent", (y) => asPercent(maternalShare(y)))), x.sex_parent_fdr(gene)],
    [layout.strainHeading, twoEffects ? higher : ratio("strain"), x.strain_fdr(gene)],
    ["Between an F1's alleles", twoEffects && ratio("strain"), x.strain_allelic_fdr(gene)],
    [`Between the ${layout.totalsWord.toLowerCase()}`, ratio("strain_total"), x.strain_total_fdr(gene)],
    ["Strain effect, females against males", before(`log2 ${ratioOf(x)} =`, bySex("strain", asFold)), x.sex_strain_fdr(gene)],
    ["Regulation", x.regulation(gene)],
    ["Dominance", before("log2 F1 / the inbreds' mean =", asFold(x.dominance_log2fc(gene))), x.dominance_fdr(gene)],
    ["X inactivation", x.x_inactivation(gene), x.escape_fdr(gene)],
    ["Note", remark(x, gene)],
  ];
  const line = ([name, text, fdr = NaN, style = ""]) =>
    html("tr", {}, html("th", { scope: "row" }, name), html("td", { class: style }, ...unbroken(text)), html("td", { class: "number" }, before("FDR", asFdr(fdr))));
  return html("table", { class: "estimates" }, ...lines.filter(([, text]) => text).map(line));
}

/** The text, with each interval on one line. */
const unbroken = (text) => text.split(/(\S+ \(\S+ to \S+\))/).map((part, i) => (i % 2 ? html("span", { class: "number" }, part) : part));

function inEachLevel(gene, levels, chosen) {
  const columns = COLUMNS.filter(({ ofGene }) => !ofGene).map((column) => [
    column.heading,
    (x) => (column.effect ? withInterval(x, gene, column.effect) : cellText(column, x, gene)),
    (x) => cellStyle(column, x, gene),
  ]);
  return plainTable(columns, levels, chosen);
}

// The chart's places are percentages, so it fits any screen without shrinking its marks.
function marks(sample, key, x, y) {
  if (!Number.isFinite(sample[key])) return [];
  const title = svg("title", {}, sample.sample + (sample.used ? "" : " (excluded)"));
  if (!sample.used) return [svg("text", { class: "excluded", x: x(sample[key]), y: y + 6 }, "×", title)];
  const fill = `var(--${sample.rna ? (sample.mother_b ? "b" : "a") : "grey"})`;
  const dot = svg("circle", { cx: x(sample[key]), cy: y, r: 4.5, fill }, title);
  if (key !== "share" || Number.isNaN(sample.expected)) return [dot];
  const from = x(sample.expected);
  return [
    svg("line", { class: "departure", x1: from, x2: x(sample.share), y1: y, y2: y }),
    dot,
    svg("line", { class: "expected", x1: from, x2: from, y1: y - 6, y2: y + 6 }),
  ];
}

function panel({ key, title, ticks, format }, groups, chosen) {
  const x = (value) => `${(100 * value) / ticks.at(-1)}%`;
  const row = (members) =>
    html(
      "div",
      { class: severalLevels && members[0].level === chosen.name ? "row chosen" : "row" },
      html("span", {}, members[0].group),
      svg(
        "svg",
        { "aria-hidden": true },
        ...ticks.map((tick) => svg("line", { x1: x(tick), x2: x(tick), y2: "100%" })),
        ...members.flatMap((sample, i) => marks(sample, key, x, 5 + (20 * (i + 0.5)) / members.length)),
      ),
    );
  const axis = svg("svg", {}, ...ticks.map((tick) => svg("text", { x: x(tick), y: 14 }, format(tick))));
  return html("div", { class: `panel ${key}` }, ...groups.map(row), html("div", { class: "axis" }, axis, title));
}

function roundTicks(largest) {
  const power = 10 ** Math.floor(Math.log10((largest || 1) / 4));
  const step = power * [1, 2, 5, 10].find((factor) => 4 * factor * power >= largest);
  return Array.from({ length: Math.max(Math.ceil(largest / step), 1) + 1 }, (_, i) => i * step);
}

function chart(counts, chosen) {
  const groups = [...new Set(counts.map((sample) => sample.group))].map((label) => counts.filter((sample) => sample.group === label));
  const largest = Math.max(...counts.map((sample) => sample.perMillion || 0));
  const panels = [
    { key: "share", title: `${layout.strainB} share of allele-specific reads`, ticks: [0, 0.25, 0.5, 0.75, 1], format: (x) => `${100 * x}%` },
    { key: "perMillion", title: "Reads per million", ticks: roundTicks(largest), format: (x) => x.toLocaleString("en", { notation: "compact" }) },
  ].filter(({ key }) => counts.some((sample) => Number.isFinite(sample[key])));
  if (!panels.length) return [html("p", {}, "No sample has reads of this gene.")];
  const key = [
    "A dot is a sample's raw reads, in its mother's colour; crosses are written mother first.",
    counts.some((sample) => sample.expected >= 0) && `${layout.ticks} The estimates are corrected: they measure from the ticks.`,
    counts.some((sample) => !sample.used) && "A red × is an excluded sample.",
  ];
  return [html("div", { class: "chart" }, ...panels.map((spec) => panel(spec, groups, chosen))), html("p", { class: "caption" }, key.filter(Boolean).join(" "))];
}

async function geneView(gene, chosen) {
  const [counts, levels] = await Promise.all([countsOf(gene), allLevels()]);
  const about = [
    names.symbol[gene] && names.symbol[gene] !== names.gene[gene] && names.gene[gene],
    names.chrom[gene] && `chromosome ${names.chrom[gene].replace(/^chr/i, "")}`,
    names.known[gene] && `known as ${names.known[gene]}`,
    asPattern(names.pattern?.[gene]) && `imprinting: ${asPattern(names.pattern[gene])}`,
  ];
  const number = () => "number";
  const columns = [
    ["Sample", (x) => x.sample + (x.used ? "" : " (excluded)")],
    ["Group", (x) => x.group],
    ["Total", (x) => asCount(x.total), number],
    [onePair ? strainA : "One allele", (x) => naming(asCount(x.a), x.strain_a), number],
    [onePair ? strainB : "The other", (x) => naming(asCount(x.b), x.strain_b), number],
    [onePair ? `${strainB} share` : "Share", (x) => naming(asPercent(x.share), x.strain_b), number],
    ["With no effect", (x) => asPercent(x.expected), number],
  ];
  const address = new URLSearchParams({ gene: names.gene[gene], ...(severalLevels && { level: chosen.name }) });
  return [
    html("a", { class: "more address", href: `#${address}` }, "Link to this gene"),
    html("h3", {}, nameOf(gene), html("small", {}, about.filter(Boolean).join(" · "))),
    html("p", { class: "caption" }, chosen.name ? `In ${chosen.name}. ` : "", isTested(chosen, gene) ? "Estimates are corrected, with 95% intervals." : ""),
    estimates(gene, chosen),
    ...chart(counts, chosen),
    severalLevels ? html("details", levels.length > 6 ? {} : { open: "" }, html("summary", {}, "Estimates in each level"), inEachLevel(gene, levels, chosen)) : "",
    html("details", { class: "counts" }, html("summary", {}, "Counts in each sample"), plainTable(columns, counts)),
  ];
}
