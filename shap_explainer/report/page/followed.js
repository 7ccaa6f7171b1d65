// How a followed mission went: its changes of verdict, and its debrief from planned to used.
const courseOf = ({ batch, row }) => batch.courses?.[row];

function drawCourse(parent, { changes, unlisted, debrief }) {
  if (changes.length) {
    add(parent, "h3", "", "Changes of verdict on the way (UTC)");
    const list = add(parent, "ol", "changes");
    for (const [time, summary] of changes) {
      const item = add(list, "li");
      add(item, "time", "whole", timeOf({ time }));
      add(item, "bdi", "", summary);
    }
    if (unlisted) add(parent, "p", "aside", `And ${counted(unlisted)} more.`);
  }
  if (debrief) drawDebrief(parent, debrief);
}
