// Playing: strokes and typed moves go to the server, which judges them and says what to show.
const FRAME_MS = 36, DRAWING_MS = 600, POLL_MS = 250, LAST_LOOK_MS = 1400;
// On the screen: how near a spot a stroke may begin or end, and the least distance between its points.
const REACH = { mouse: 8, pen: 10, touch: 16 }, LEAST_MOVE = 3, MOST_POINTS = 4000;
const TINTS = 6;

let state, stroke, pollTimer, lossTimer, lossShownAt;
// Requests go one at a time, and so do the films of their replies, while the next request is already on its way.
let requests = Promise.resolve(), films = Promise.resolve(), unfinished = 0;
// The state that is on the screen, which may be behind the latest, and its hint.
let shown, hint, isAnswerAsked = false;
camera.margin = 70;

function say(text, isRefusal = false) {
  byId("message").textContent = text && text[0].toUpperCase() + text.slice(1).replace(/(?<!\.)$/, ".");
  byId("message").classList.toggle("refused", isRefusal);
}

function wipe() {
  say("");
  byId("stroke").removeAttribute("d");
  byId("stroke").classList.remove("refused");
  byId("fault").replaceChildren();
}

// Gives the reply, or undefined if there was none. With no request, it only asks how things stand.
function send(request, refuse = text => say(text, true)) {
  const version = state?.version;
  clearTimeout(pollTimer);
  count(1);
  return requests = requests.then(async () => {
    try {
      // A move is meant for the drawing that the player saw, and anything else for the game as it is by now.
      const isMove = request?.do === "draw" || request?.do === "type";
      const body = request && JSON.stringify({ ...request, version: isMove ? version : state.version });
      const response = await fetch("game", request && { method: "POST", body });
      if (!response.ok) return refuse(`the server could not do that (${response.status} ${response.statusText})`);
      const fresh = state = await response.json();
      films = films.then(() => show(fresh, request, refuse)).catch(reportError);
      if (fresh.turn === "solver") askForAnswer();
      return fresh.reply;
    } catch {
      if (state) state.thinking = false;
      return refuse("the server has stopped. You can still copy the record");
    } finally {
      films = films.then(() => count(-1));
    }
  });
}

async function askForAnswer() {
  if (isAnswerAsked) return;
  isAnswerAsked = true;
  const { version } = state;
  await send({ do: "ask", what: "answer" }, text => state.version === version && say(text, true));
  isAnswerAsked = false;
  // Another window may have changed the game meanwhile.
  if (state.turn === "solver" && state.version !== version) askForAnswer();
}

function count(change) {
  unfinished += change;
  document.body.setAttribute("aria-busy", unfinished > 0);
  if (!unfinished && state?.thinking) pollTimer = setTimeout(() => send(), POLL_MS);
}

async function show(fresh, request, refuse) {
  const { reply } = fresh, isNewGame = fresh.game !== shown?.game, hasChanged = fresh.version !== shown?.version;
  shown = fresh;
  if (hasChanged) {
    clearTimeout(lossTimer);
    if (!stroke) wipe();
  }
  byId("status").textContent = fresh.status;
  byId("verdicts").checked = fresh.verdicts;
  byId("hint").setAttribute("aria-disabled", fresh.turn !== "person");
  byId("undo").setAttribute("aria-disabled", !fresh.can_undo);
  const next = fresh.view.steps.at(-1).lives.length + 1;
  byId("move").placeholder = fresh.turn === "over" ? "" : `Or type, as 1(${next})2`;
  if (hasChanged) hint = null;
  if (reply.hint) {
    hint = reply.hint_curve;
    byId("move").value = reply.hint_move;
    say(reply.hint);
  }
  showView(fresh.view, reply.frames[0]);
  showStep(hasChanged || reply.hint ? lastStep() : step);
  if (reply.refusal) refuse(reply.refusal);
  if (reply.where) {
    byId("stroke").classList.add("refused");
    shape(marker(byId("fault"), ...reply.where), "circle", { r: 19 });
  }
  const latest = reply.hint_curve ?? (reply.frames.length && { spots: [], edges: view.frame.edges.slice(-2) });
  if (reply.hint_curve) camera.subject.push(latest);
  const needsRoom = camera.isZoomed ? latest && !isInSight([latest], 0) && request.do !== "draw"
    : (hasChanged || latest) && !isInSight(camera.subject, camera.margin * 0.6);
  const glide = isNewGame ? fit(0) : needsRoom && !stroke && fit();
  if (reply.frames.length) await playFilm([...reply.frames, view.frame], request.do !== "draw");
  await glide;
  if (fresh.turn === "over" && view.steps[view.losing_step]?.better && lossShownAt !== fresh.version) {
    lossShownAt = fresh.version;
    lossTimer = setTimeout(() => step === lastStep() && showStep(view.losing_step), still.matches ? 0 : LAST_LOOK_MS);
  }
}

// The last curve is drawn from end to end, unless the player has just done that, and then all make room for it.
async function playFilm(frames, drawsCurve) {
  byId("tags").style.visibility = "hidden";
  if (drawsCurve) {
    const halves = [...byId("edges").children].slice(-2), spot = byId("spots").lastChild;
    await animate(DRAWING_MS, share => {
      halves.forEach((half, index) => {
        const drawn = clamp(2 * share - index, 0, 1);
        half.style.strokeDasharray = share < 1 ? `${drawn * half.getTotalLength()} 1000000` : "";
        half.style.display = drawn ? "" : "none";
      });
      spot.style.display = share < 0.5 ? "none" : "";
    });
  }
  await animate(FRAME_MS * frames.length, share => drawFrame(frames[Math.round(share * (frames.length - 1))]));
  byId("tags").style.visibility = "";
}

afterStep = () => {
  const isNow = step === lastStep(), lands = isNow ? shown.lands : [];
  if (isNow && hint) drawAdvice(hint);
  paper.classList.toggle("drawable", isNow && shown.turn === "person");
  byId("lands").replaceChildren();
  byId("tags").replaceChildren();
  for (const spot of byId("spots").children) delete spot.dataset.land;
  lands.forEach(({ spots, name, value }, index) => {
    const item = byId("lands").appendChild(document.createElement("li")), tint = item.dataset.land = index % TINTS;
    item.textContent = `${spots.length > 1 ? "Spots" : "Spot"} ${name}: ${value}`;
    for (const number of spots) byId("spots").children[number - 1].dataset.land = tint;
    const tag = marker(byId("tags"), ...spotAt(view.frame, spots[0]), { "data-land": tint });
    shape(tag, "text", { x: 20, y: -14 }).textContent = value;
  });
  if (view.misere && lands.length > 1) {
    const note = { className: "faint", textContent: "Misère values do not add up." };
    byId("lands").append(Object.assign(document.createElement("li"), note));
  }
};

function isAtSpot([x, y], reach) {
  return view.steps.at(-1).lives.some((_, index) => {
    const [spotX, spotY] = spotAt(view.frame, index + 1);
    return Math.hypot(x - spotX, y - spotY) <= reach;
  });
}

function extend(event) {
  const [x, y] = pointOf(event), [lastX, lastY] = stroke.points.at(-1);
  if (Math.hypot(x - lastX, y - lastY) * camera.scale < LEAST_MOVE || stroke.points.length >= MOST_POINTS) return;
  stroke.points.push([x, y]);
  byId("stroke").setAttribute("d", `M${stroke.points}`);
}

Object.assign(pencil, {
  take(event) {
    if (shown?.turn !== "person" || state.version !== shown.version) return false;
    const point = pointOf(event), radius = discRadius(), reach = radius + (REACH[event.pointerType] ?? REACH.touch) / camera.scale;
    // Blank paper is a handle to drag it by, once some of it is out of sight.
    if (camera.isZoomed && !isAtSpot(point, reach)) return false;
    wipe();
    if (step !== lastStep()) {
      showStep(lastStep());
      say("this is the game as it stands: draw your move here");
      return false;
    }
    stroke = { points: [point], radius, reach };
    return true;
  },
  move(event) {
    const samples = event.getCoalescedEvents?.() ?? [];
    (samples.length ? samples : [event]).forEach(extend);
  },
  lift(event) {
    extend(event);
    const points = stroke.points.map(point => point.map(value => Math.round(value * 100) / 100));
    if (points.length > 1) send({ do: "draw", ...stroke, points });
    else say("drag from a spot to a spot");
    stroke = null;
  },
  drop() {
    stroke = null;
    wipe();
  },
});

byId("typed").addEventListener("submit", async event => {
  event.preventDefault();
  const move = byId("move").value;
  if (!move.trim()) return;
  wipe();
  const reply = await send({ do: "type", move });
  if (reply && !reply.refusal && byId("move").value === move) byId("move").value = "";
});

for (const what of ["hint", "undo"]) {
  byId(what).addEventListener("click", () => {
    wipe();
    if (what === "hint") say("thinking");
    send({ do: "ask", what });
  });
}
byId("verdicts").addEventListener("change", event => send({ do: "verdicts", shown: event.target.checked }));

// Each dialog begins a game: `fill` sets its fields from the present one, and `read` gives the next.
function setUpDialog(name, fill, read) {
  const dialog = byId(name), form = dialog.querySelector("form"), refusal = dialog.querySelector(".refusal");
  byId(`open-${name}`).addEventListener("click", () => {
    refusal.textContent = "";
    form.starts.value = state.terms.two_players ? "two" : "you";
    fill(form);
    dialog.showModal();
  });
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  form.addEventListener("submit", async event => {
    event.preventDefault();
    const { level, ...game } = read(form), starts = form.starts.value;
    const terms = { second: starts === "solver", two_players: starts === "two", level };
    const reply = await send({ do: "new", ...game, terms }, text => { refusal.textContent = text; });
    if (reply && !reply.refusal) dialog.close();
  });
}

setUpDialog("new", form => {
  form.spots.value = state.view.steps[0].lives.length;
  form.play.value = state.view.misere ? "misere" : "normal";
  form.level.value = state.terms.level;
  if (state.terms.second) form.starts.value = "solver";
}, form => ({ game: form.spots.valueAsNumber, misere: form.play.value === "misere", level: form.level.value }));

setUpDialog("record", form => {
  form.text.value = state.record;
  byId("copy").textContent = "Copy";
}, form => ({ game: form.text.value, misere: false, level: state.terms.level }));

byId("copy").addEventListener("click", async ({ target }) => {
  target.form.text.select();
  await navigator.clipboard.writeText(target.form.text.value);
  target.textContent = "Copied";
});

if (matchMedia("(pointer: fine)").matches) byId("move").focus();
send();
