import { asOf, now, read } from "../api.js";
import { badges, day, empty, h, heading, href, link, pager, percent } from "../dom.js";

const PAGE = 20;
// The parts of a score: first how well a memory matches, then what only tilts the order.
const MATCH = { vector: "Meaning", keyword: "Words", exact: "Exact phrase", tag: "Tags", relation: "Links" };
const TILT = { importance: "importance", strength: "strength", recency: "recency" };

export default async function search(parameters) {
  const { q = "", closed, offset } = parameters;
  const { results, degraded } = await read("/recall", {
    query: q,
    sort: q ? "score" : "time_desc",
    state_mode: closed ? "history" : "current",
    limit: PAGE + 1,
    offset,
    // A recall with a date strengthens nothing, and looking should not change what is remembered.
    as_of: asOf() ?? (await now()),
  });
  return [
    heading("Search", q ? "The best matches, with the reasons for each rank." : "The latest memories."),
    searchBox(q, closed),
    degraded && h("p.notice", degraded),
    results.slice(0, PAGE).map((result) => card(result, Boolean(q))),
    !results.length && nothingFound(q),
    pager("search", parameters, PAGE, results.length > PAGE),
  ];
}

function searchBox(value, closed) {
  function onsubmit(event) {
    event.preventDefault();
    location.hash = href("search", new FormData(event.target));
  }
  return h(
    "form.search",
    { onsubmit },
    h("input", { name: "q", type: "search", value, ariaLabel: "Search", placeholder: "Ask in your own words" }),
    h("label", h("input", { name: "closed", type: "checkbox", checked: Boolean(closed) }), "Include closed"),
    h("button.primary", "Search"),
  );
}

const nothingFound = (query) =>
  query
    ? empty("Nothing matches", "Try other words, another date, or include closed memories.")
    : empty("No memories here yet", "Store one with “automem store”, or choose another space or date.");

const card = (result, ranked) =>
  h(
    "article.card.row",
    h(
      "div",
      link(result.memory),
      badges(result.memory),
      result.history?.map((old) => h("p.note", `Replaced, from ${day(old.timestamp)}: `, link(old))),
    ),
    ranked && why(result),
  );

const why = ({ score, score_components: parts }) =>
  h(
    "div.why",
    h("strong", `Score ${score.toFixed(2)}`),
    Object.entries(MATCH)
      .filter(([part]) => parts[part] > 0)
      .map(([part, name]) => h("label", name, h("progress", { value: parts[part] }), percent(parts[part]))),
    h("p.note", Object.entries(TILT).map(([part, name]) => `${name} ${percent(parts[part])}`).join(" · ")),
  );
