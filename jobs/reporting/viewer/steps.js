// The list of moves, and stepping through them. Step 0 is the start, and step n is the paper after move n.
let view, step = 0, afterStep = () => {};
const rows = document.querySelector("#moves tbody");
const lastStep = () => view.steps.length - 1;
const targets = { first: () => 0, back: () => step - 1, next: () => step + 1, last: lastStep };

// Rows are kept where they can be, so that one which has the focus does not lose it.
function showView(shown, frame = shown.frame) {
  view = shown;
  camera.subject = [view.frame, ...view.steps.flatMap(each => each.better ?? [])];
  byId("heading").textContent = view.heading;
  byId("summary").hidden = !view.summary;
  byId("summary").firstChild.textContent = view.summary;
  byId("show-loss").hidden = !view.losing_step;
  byId("winning").textContent = view.steps[0].winner && "winning";
  while (rows.rows.length > view.steps.length) rows.deleteRow(-1);
  view.steps.forEach((each, index) => {
    const row = rows.rows[index] ?? addRow(index);
    [index || "", each.player, each.move, each.winner, each.remark].forEach((text, column) => {
      (row.cells[column].firstElementChild ?? row.cells[column]).textContent = text;
    });
    row.classList.toggle("mistake", each.mistake);
  });
  drawFrame(frame);
}

function addRow(index) {
  const row = rows.insertRow();
  for (let column = 0; column < 5; column++) row.insertCell();
  row.cells[2].append(Object.assign(document.createElement("button"), { tabIndex: -1 }));
  row.addEventListener("click", () => showStep(index));
  return row;
}

function showStep(wanted) {
  step = clamp(wanted, 0, lastStep());
  const { lives, text, mistake, better } = view.steps[step];
  drawStep(step, lives, view.steps[step - 1]?.lives ?? lives);
  drawAdvice(better);
  paper.classList.toggle("blunder", mistake);
  byId("verdict").textContent = text;
  byId("verdict").classList.toggle("mistake", mistake);
  [...rows.rows].forEach((row, index) => row.setAttribute("aria-current", index === step));
  for (const [name, target] of Object.entries(targets)) {
    byId(name).setAttribute("aria-disabled", target() === step || !view.steps[target()]);
  }
  // Only the list scrolls, so that the drawing stays in view.
  const list = byId("moves"), row = rows.rows[step];
  const top = step && row.offsetTop - rows.offsetTop, bottom = row.offsetTop + row.offsetHeight;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
  afterStep();
}

for (const [name, target] of Object.entries(targets)) byId(name).addEventListener("click", () => showStep(target()));
byId("show-loss").addEventListener("click", () => showStep(view.losing_step));

const stepKeys = { Home: "first", ArrowLeft: "back", ArrowUp: "back", ArrowRight: "next", ArrowDown: "next", End: "last" };
const zoomKeys = { "+": "in", "=": "in", "-": "out", 0: "fit" };
const panKeys = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

document.addEventListener("keydown", event => {
  const { key, target } = event, isTyping = target.id === "move" && (target.value || !(key in stepKeys || key in zoomKeys));
  if (!view || event.altKey || event.ctrlKey || event.metaKey || isTyping || target.closest("dialog")) return;
  if (event.shiftKey && key in panKeys) steer(1, undefined, panKeys[key]);
  else if (key in stepKeys) showStep(targets[stepKeys[key]]());
  else if (key in zoomKeys) zooms[zoomKeys[key]]();
  else return;
  event.preventDefault();
});

