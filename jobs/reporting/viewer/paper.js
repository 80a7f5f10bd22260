// The drawing, and the camera that looks at it. Coordinates are the picture's, unless they are a pointer's.
const byId = id => document.getElementById(id);
const paper = byId("paper");
const still = matchMedia("(prefers-reduced-motion: reduce)");
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

// A live spot's radius in the picture, and its limits on the screen, which keep its number readable.
const RADIUS = 14, LEAST_RADIUS = 10.5, MOST_RADIUS = 18;
// Scales are pixels of the screen for each of the picture. Below CROWDED, dead spots are plain dots.
const LEAST_SCALE = 0.03, MOST_SCALE = 8, MOST_FITTED = 1.5, CROWDED = 0.34;
// The top of the paper has the zoom buttons, which a fitted drawing keeps clear of.
const TOP_BAND = 26;
const GLIDE_MS = 450;

const camera = { x: 0, y: 0, scale: 1, isZoomed: false, margin: 30, glides: 0, subject: [] };

function shape(parent, name, attributes = {}) {
  const made = parent.appendChild(document.createElementNS(paper.namespaceURI, name));
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

// A group at a point, whose contents have the size of a spot whatever the zoom.
function marker(parent, x, y, attributes = {}) {
  return shape(shape(parent, "g", { transform: `translate(${x} ${y})`, ...attributes }), "g", { class: "sized" });
}

const pathOf = edge => `M${edge.slice(0, 2)}C${edge.slice(2)}`;
const spotAt = (frame, number) => frame.spots.slice(2 * number - 2, 2 * number);
const discRadius = () => clamp(RADIUS * camera.scale, LEAST_RADIUS, MOST_RADIUS) / camera.scale;

function drawFrame(frame) {
  const edges = byId("edges"), spots = byId("spots");
  while (edges.children.length > frame.edges.length) edges.lastChild.remove();
  while (spots.children.length > frame.spots.length / 2) spots.lastChild.remove();
  frame.edges.forEach((edge, index) => {
    (edges.children[index] ?? shape(edges, "path", { class: "edge" })).setAttribute("d", pathOf(edge));
  });
  for (let number = 1; number <= frame.spots.length / 2; number++) {
    if (!spots.children[number - 1]) {
      const disc = marker(spots, 0, 0, { class: "spot", "data-spot": number });
      shape(disc, "circle", { r: RADIUS });
      shape(disc, "text", { y: 2.2 }).textContent = number;
      shape(disc, "line", { y1: 7.5, y2: 7.5 });
    }
    spots.children[number - 1].setAttribute("transform", `translate(${spotAt(frame, number)})`);
  }
}

// Shows only the first moves. `lives` are those of the spots that there are by then, and `before` a move earlier.
function drawStep(moves, lives, before) {
  [...byId("edges").children].forEach((edge, index) => {
    edge.classList.toggle("absent", index >= 2 * moves);
    edge.classList.toggle("latest", index >> 1 === moves - 1);
  });
  [...byId("spots").children].forEach((spot, index) => {
    spot.classList.toggle("absent", index >= lives.length);
    if (index >= lives.length) return;
    spot.classList.toggle("named", lives[index] !== before[index]);
    spot.dataset.lives = lives[index];
    // The dashes of this line are a dot for each life.
    spot.querySelector("line").setAttribute("x1", 2.5 - 2.5 * lives[index]);
    spot.querySelector("line").setAttribute("x2", 2.5 * lives[index]);
  });
}

// A curve that is not played: a hint, or a better move.
function drawAdvice(curve) {
  const advice = byId("advice");
  advice.replaceChildren();
  if (!curve) return;
  for (const edge of curve.edges) shape(advice, "path", { d: pathOf(edge) });
  shape(marker(advice, ...curve.spots), "circle", { r: 6 });
}

// Calls `draw` with a share that rises to 1.
async function animate(milliseconds, draw) {
  const began = performance.now();
  for (let share = 0; share < 1; draw(share)) {
    if (still.matches || document.hidden) share = 1;
    else share = clamp((await new Promise(requestAnimationFrame) - began) / milliseconds, 0, 1);
  }
}

function aim({ x, y, scale }) {
  Object.assign(camera, { x, y, scale });
  const width = paper.clientWidth / scale, height = paper.clientHeight / scale;
  paper.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  paper.style.setProperty("--pixel", `${1 / scale}px`);
  paper.style.setProperty("--line-width", clamp(2.2 * scale, 1.4, 2.4));
  paper.style.setProperty("--disc", discRadius() / RADIUS);
  paper.classList.toggle("crowded", scale < CROWDED);
}

function boundsOf(frames) {
  const low = [Infinity, Infinity], high = [-Infinity, -Infinity];
  frames.flatMap(frame => [frame.spots, ...frame.edges]).flat().forEach((value, index) => {
    low[index % 2] = Math.min(low[index % 2], value);
    high[index % 2] = Math.max(high[index % 2], value);
  });
  return { x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, width: high[0] - low[0], height: high[1] - low[1] };
}

function isInSight(frames, margin) {
  const { x, y, width, height } = boundsOf(frames);
  return 2 * (Math.abs(x - camera.x) + margin) + width <= paper.clientWidth / camera.scale
    && 2 * (Math.abs(y - camera.y) + margin) + height <= paper.clientHeight / camera.scale;
}

// Brings the frames of `camera.subject` into sight.
function fit(milliseconds = GLIDE_MS) {
  if (!camera.subject.length) return;
  const { x, y: middle, width, height } = boundsOf(camera.subject), from = { ...camera }, glide = ++camera.glides;
  const room = (screen, size) => (screen - 2 * LEAST_RADIUS) / (size + 2 * camera.margin);
  const scale = clamp(Math.min(room(paper.clientWidth, width), room(paper.clientHeight - TOP_BAND, height)), LEAST_SCALE, MOST_FITTED);
  const y = middle - TOP_BAND / 2 / scale;
  camera.isZoomed = false;
  if (!milliseconds) return aim({ x, y, scale });
  return animate(milliseconds, share => {
    const mix = (one, other) => one + (other - one) * share * share * (3 - 2 * share);
    if (glide === camera.glides) aim({ x: mix(from.x, x), y: mix(from.y, y), scale: mix(from.scale, scale) });
  });
}

function pointOf({ clientX, clientY }) {
  const box = paper.getBoundingClientRect();
  return [
    camera.x + (clientX - box.left - box.width / 2) / camera.scale,
    camera.y + (clientY - box.top - box.height / 2) / camera.scale,
  ];
}

// Zooms about a point, and then shifts by some pixels of the screen.
function steer(factor, [x, y] = [camera.x, camera.y], [right, down] = [0, 0]) {
  const scale = clamp(camera.scale * factor, LEAST_SCALE, MOST_SCALE), kept = camera.scale / scale;
  camera.glides++;
  camera.isZoomed = true;
  aim({ x: x + (camera.x - x) * kept - right / scale, y: y + (camera.y - y) * kept - down / scale, scale });
}

// One pointer draws if the pencil takes it, and otherwise drags a zoomed paper. Two pinch it.
const pencil = { take: () => false, move() {}, lift() {}, drop() {} };
const pointers = new Map();
let isDrawing = false;

paper.addEventListener("pointerdown", event => {
  // A hand that rests on the screen beside a pen is no second finger.
  if (isDrawing && event.pointerType !== [...pointers.values()][0].pointerType) return;
  paper.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  if (isDrawing) pencil.drop();
  isDrawing = pointers.size === 1 && event.button === 0 && pencil.take(event);
  if (isDrawing) camera.glides++;
});

paper.addEventListener("pointermove", event => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  if (isDrawing) return pencil.move(event);
  const other = [...pointers.values()].find(each => each !== event);
  const span = one => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
  if (other) {
    const middle = { clientX: (last.clientX + other.clientX) / 2, clientY: (last.clientY + other.clientY) / 2 };
    steer(span(event) / span(last), pointOf(middle), [(event.clientX - last.clientX) / 2, (event.clientY - last.clientY) / 2]);
  } else if (camera.isZoomed) {
    steer(1, undefined, [event.clientX - last.clientX, event.clientY - last.clientY]);
  }
});

for (const [type, end] of [["pointerup", "lift"], ["pointercancel", "drop"]]) {
  paper.addEventListener(type, event => {
    if (!pointers.delete(event.pointerId) || !isDrawing) return;
    isDrawing = false;
    pencil[end](event);
  });
}

paper.addEventListener("wheel", event => {
  event.preventDefault();
  steer(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -100, 100) / 400), pointOf(event));
}, { passive: false });

const zooms = { in: () => steer(1.4), out: () => steer(1 / 1.4), fit: () => fit() };
for (const [name, zoom] of Object.entries(zooms)) byId(`zoom-${name}`).addEventListener("click", zoom);
new ResizeObserver(() => camera.isZoomed ? aim(camera) : fit(0)).observe(paper);

