// How a followed mission went: its changes of verdict and warnings, and its debrief from planned to used.
const courseOf = ({ batch, row }) => batch.courses?.[row];

function drawCourse(parent, { events, unlisted, debrief }) {
  if (events.length) {
    add(parent, "h3", "", "On the way (UTC)");
    const list = add(parent, "ol", "events");
    for (const [time, summary, isWarning] of events) {
      const item = add(list, "li");
      add(item, "time", "whole", timeOf({ time }));
      add(item, "b", "whole", isWarning ? "Warning" : "New verdict");
      add(item, "bdi", "", summary);
    }
    if (unlisted) add(parent, "p", "aside", `And ${counted(unlisted)} more.`);
  }
  if (debrief) drawDebrief(parent, debrief);
}
