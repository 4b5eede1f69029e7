// What is shown of a gene's results in one level. Each test stands beside its own effect.
const orBlank = (format) => (x) => (Number.isNaN(x) ? "" : format(x));
const asPercent = orBlank((x) => `${(100 * x).toFixed(x > 0.9 || x < 0.1 ? 1 : 0)}%`);
const asFold = orBlank((x) => x.toFixed(2).replace("-0.00", "0.00").replace("-", "−"));
const asFdr = orBlank((x) => (x < 0.001 ? x.toExponential(1) : x.toPrecision(2)));
const asCount = orBlank((x) => Math.round(x).toLocaleString("en"));
const asCall = (call) => call.replace("_", ", ") || "not tested";
const asPattern = (pattern) => layout.patterns[pattern] ?? "";
const maternalShare = (log2fc) => 1 / (1 + 2 ** log2fc);

// With several pairs of strains, no heading can name them, so the cells do.
const onePair = new Set(layout.samples.map((sample) => `${sample.strain_a}\t${sample.strain_b}`)).size === 1;
const { strain_a: strainA, strain_b: strainB } = layout.samples[0];
const ratioOf = ({ strains }) => `${strains[1]} / ${strains[0]}`;
const ratioHeading = onePair ? `log2 ${strainB} / ${strainA}` : "log2 ratio";
const shareHeading = layout.perCopy ? "Maternal share per copy" : "Maternal share";

/** Whether the test of a strain effect adds up two: one on the alleles, and one on the totals. */
const twoEffects = has("strain_total_log2fc");
const isTested = isIn("tested");
const callFdr = (x, gene) => (x.imprinting(gene) === "maternal_unconfirmed" ? NaN : x.imprinting_fdr(gene));
/** A level's call, if it takes the other levels' evidence. */
const borrowed = (x, gene) => (x.imprinting_shared(gene) === x.imprinting(gene) ? "" : x.imprinting_shared(gene));
const ownNotes = once((notes) => notes.split("; ").filter((note) => note && !layout.notesOfDesign.includes(note)));

function remark(x, gene) {
  if (x.status(gene) !== "ok") return `${isTested(x, gene) ? "tested for escape only" : "not tested"}: ${x.status(gene)}`;
  return ownNotes(x.note(gene)).join("; ").replaceAll("`", "") || (x.model(gene) === "trec" ? "totals only" : "");
}

/** An estimate with its 95% interval. */
function withInterval(x, gene, effect) {
  const [scale, format] = effect === "parent" ? [maternalShare, asPercent] : [Number, asFold];
  const [value, ...ends] = ["", "_low", "_high"].map((part) => scale(x[`${effect}_log2fc${part}`](gene)));
  const interval = ends.some(Number.isNaN) ? "" : ` (${format(Math.min(...ends))} to ${format(Math.max(...ends))})`;
  return Number.isNaN(value) ? "" : format(value) + interval;
}

const COLUMNS = [
  { key: "gene", heading: "Gene", value: (_, gene) => nameOf(gene), ofGene: true },
  names.chrom.some(Boolean) && { key: "chrom", heading: "Chr", value: (_, gene) => names.chrom[gene], ofGene: true },
  severalLevels && has("imprinting_fdr") && { key: "pattern", heading: "Over the levels", value: (_, gene) => names.pattern[gene], text: asPattern, ofGene: true },
  layout.levels[0].name && { key: "level", heading: "Level", value: (x) => x.name },
  ...(has("imprinting_fdr")
    ? [
        { key: "imprinting", heading: "Imprinting", text: asCall, coloured: true },
        severalLevels && { key: "imprinting_shared", heading: "With other levels", text: (_, x, gene) => borrowed(x, gene), coloured: true },
        has("imprinting_strength") && { key: "imprinting_strength", heading: "Strength" },
        { key: "maternal_share", heading: shareHeading, value: (x, gene) => maternalShare(x.parent_log2fc(gene)), format: asPercent, effect: "parent" },
        { key: "imprinting_fdr", heading: "Imprinting FDR", value: callFdr, format: asFdr },
      ]
    : []),
  !onePair && { key: "strains", heading: "Strains", value: ratioOf },
  has("strain_log2fc") && { key: "strain_log2fc", heading: twoEffects ? `Alleles: ${ratioHeading}` : ratioHeading, format: asFold, effect: "strain" },
  ...(twoEffects
    ? [
        has("strain_allelic_fdr") && { key: "strain_allelic_fdr", heading: "Alleles: FDR", format: asFdr },
        { key: "strain_total_log2fc", heading: `${layout.totalsWord}: ${ratioHeading}`, format: asFold, effect: "strain_total" },
        has("strain_total_fdr") && { key: "strain_total_fdr", heading: `${layout.totalsWord}: FDR`, format: asFdr },
        { key: "higher_strain", heading: "Higher strain" },
      ]
    : []),
  { key: "strain_fdr", heading: "Strain FDR", format: asFdr },
  has("regulation") && { key: "regulation", heading: "Regulation" },
  has("x_inactivation") && { key: "x_inactivation", heading: "X inactivation" },
  { key: "reads", heading: "Mean reads", format: asCount },
  { key: "note", heading: "Note", value: remark },
]
  .filter(Boolean)
  .map((column) => ({ value: (x, gene) => x[column.key](gene), ...column }));

const cellText = ({ value, format, text }, x, gene) => (format ?? text ?? String)(value(x, gene), x, gene);
const cellStyle = ({ key, value, format, coloured }, x, gene) => (format ? "number" : coloured ? value(x, gene) : key);
