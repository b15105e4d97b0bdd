import { read } from "../api.js";
import { timelineChart } from "../charts.js";
import { rejectButton } from "../corrections.js";
import { dated, day, empty, h, heading, pager } from "../dom.js";

const PAGE = 12;

export default async function timelinesPage(parameters) {
  const { timelines, has_more } = await read("/timelines", { limit: PAGE, offset: parameters.offset });
  return [
    heading("Timelines", "How each subject unfolded. A dot is a memory: point at it to read it."),
    timelines.length
      ? h("section.card", timelineChart(timelines))
      : empty("No timelines yet", "A night draws one when a subject comes up on several days."),
    timelines.map(card),
    pager("timelines", parameters, PAGE, has_more),
  ];
}

const card = (timeline) =>
  h(
    "article.card",
    h("div.row", h("h2", timeline.title), rejectButton(timeline)),
    h("div.meta", `${day(timeline.start)} to ${day(timeline.end)} · ${timeline.method}`),
    dated(timeline.entries),
  );
