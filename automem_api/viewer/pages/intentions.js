import { read } from "../api.js";
import { rejectButton } from "../corrections.js";
import { badge, day, empty, evidence, h, heading, link, pager } from "../dom.js";

const PAGE = 25;

export default async function intentionsPage(parameters) {
  const { intentions, has_more } = await read("/intentions", { limit: PAGE, offset: parameters.offset });
  return [
    heading("Intentions", "What is likely to matter next, the soonest first."),
    intentions.map(card),
    !intentions.length && empty("Nothing is open", "A night finds intentions in plans, deadlines and worries."),
    pager("intentions", parameters, PAGE, has_more),
  ];
}

const card = (intention) =>
  h(
    "article.card",
    h("div.row", h("h2", link(intention)), rejectButton(intention)),
    h(
      "div.meta",
      intention.due ? badge(`due ${day(intention.due)}`, "accent") : badge("no date"),
      intention.overdue && badge("overdue", "danger"),
      h("span", `Night of ${day(intention.night)} · ${intention.method}`),
    ),
    evidence(intention, true),
  );
