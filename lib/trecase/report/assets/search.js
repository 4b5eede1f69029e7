// Finding genes by name. A gene answers to its identifier, its symbol, and each name that those join.
const folded = (name) => name.toLowerCase().replace(/^(ens[a-z]*\d{6,})\.\d+$/, "$1"); // without Ensembl's version
const [ids, symbols] = [names.gene, names.symbol].map((all) => all.map((name) => name.toLowerCase()));

const genesByName = new Map();
for (let gene = 0; gene < layout.genes; gene++) {
  for (const name of new Set([ids[gene], symbols[gene], ...(names.aliases[gene] ?? [])].filter(Boolean).map(folded))) {
    genesByName.get(name)?.push(gene) ?? genesByName.set(name, [gene]);
  }
}
const named = (name) => genesByName.get(folded(name)) ?? [];

/** The names in a pasted list. One that holds a separator, such as PIP2;1, stays whole if a gene has it. */
function split(text, [separator, ...finer] = [/\s*[\n\t]\s*|[,;]\s+/, /\s+/, /,/, /;/]) {
  if (named(text).length || !separator) return [text];
  return text.split(separator).filter(Boolean).flatMap((part) => split(part, finer));
}

/** The names that were asked for, the genes that have them, and the genes whose names only contain the text. */
function search(text) {
  const terms = text ? [...new Set(split(text))] : [];
  const exact = new Set(terms.flatMap(named));
  const part = text.toLowerCase();
  return { terms, exact, contains: (gene) => ids[gene].includes(part) || symbols[gene].includes(part) };
}

/** What the table does not show of a search: absent names, and genes that the filters hide. */
function shortfall({ terms }, rows, hidden) {
  const absent = terms.filter((term) => !named(term).length);
  const some = (all) => all.slice(0, 200).join(", ") + (all.length > 200 ? ` and ${asCount(all.length - 200)} more` : "");
  const said = [];
  if (absent.length && terms.length > 1) said.push(`Not found in this study (${absent.length} of ${terms.length} names): ${some(absent)}.`);
  else if (absent.length) said.push(`No gene in this study is named “${absent[0]}”.${rows.length ? " The table has the names that contain it." : ""}`);
  if (hidden.length) said.push(`Found, but hidden by the filters: ${some(hidden.map(nameOf))}.`);
  return said.join(" ");
}
