import { read } from "../api.js";
import { rejectButton } from "../corrections.js";
import { badge, day, empty, evidence, h, heading, link, pager, percent } from "../dom.js";

const PAGE = 25;

export default async function patternsPage(parameters) {
  const { patterns, has_more } = await read("/patterns", { limit: PAGE, offset: parameters.offset });
  return [
    heading("Patterns", "What the nights have concluded from several memories, the surest first."),
    patterns.map(card),
    !patterns.length && empty("No Patterns yet", "A night writes one when several memories show the same thing."),
    pager("patterns", parameters, PAGE, has_more),
  ];
}

const card = (pattern, position) =>
  h(
    "article.card",
    h("div.row", h("h2", pattern.title), rejectButton(pattern)),
    link(pattern),
    h(
      "div.meta",
      badge(`${percent(pattern.confidence)} sure`, "accent"),
      pattern.cross_domain && badge("across domains", "good"),
      pattern.conflict && badge("in conflict", "warning"),
      h("span", `Night of ${day(pattern.night)} · ${pattern.method}`),
    ),
    evidence(pattern, position === 0),
  );
