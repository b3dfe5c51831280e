// Brings the `viewer` macro of slices.html to life. Changing slice only moves each SVG's viewBox.
// Places are in millimetres: x and y from an axial slice's top left corner, and z from the top.

// Cuts coronal and sagittal slices from one sequence's tall pictures of axial ones.
class Reformatter {
  constructor(strips, outlines, width, height, count) {
    Object.assign(this, { width, height, count });
    const columns = strips[0].naturalWidth;
    const rows = strips.reduce((sum, strip) => sum + strip.naturalHeight, 0) / count;
    const perStrip = strips[0].naturalHeight / rows;
    this.scan = this.volume(columns, rows, (pen, number) => {
      pen.drawImage(strips[Math.floor(number / perStrip)], 0, -(number % perStrip) * rows);
    });
    this.masks = outlines.map((outline) => {
      const path = new Path2D(outline);
      return this.volume(width, height, (pen, number) => {
        pen.setTransform(1, 0, 0, 1, 0, -number * height);
        pen.fill(path, "evenodd");
      });
    });
  }

  // Draws every slice, and keeps its gray values.
  volume(columns, rows, draw) {
    const pen = new OffscreenCanvas(columns, rows).getContext("2d", { willReadFrequently: true });
    const voxels = new Uint8Array(columns * rows * this.count);
    for (let number = 0; number < this.count; number++) {
      pen.resetTransform();
      pen.fillStyle = "black";
      pen.fillRect(0, 0, columns, rows);
      pen.fillStyle = "white";
      draw(pen, number);
      const { data } = pen.getImageData(0, 0, columns, rows);
      for (let n = 0; n < columns * rows; n++) voxels[number * columns * rows + n] = data[4 * n];
    }
    return { voxels, columns, rows };
  }

  // The cut through a point: its number of columns, and its value at a column and a row.
  cut({ voxels, columns, rows }, plane, { x, y }) {
    const column = Math.floor(x / this.width * columns), row = Math.floor(y / this.height * rows);
    const [length, first, stride] = plane === "coronal" ? [columns, row * columns, 1] : [rows, column, columns];
    const at = (along, down) => voxels[(this.count - 1 - down) * columns * rows + first + along * stride] ?? 0;
    return [length, at];
  }

  picture(plane, point) {
    const [length, at] = this.cut(this.scan, plane, point);
    const pixels = new ImageData(length, this.count);
    for (let n = 0; n < length * this.count; n++) {
      pixels.data.fill(at(n % length, Math.floor(n / length)), 4 * n, 4 * n + 3);
      pixels.data[4 * n + 3] = 255;
    }
    const canvas = Object.assign(document.createElement("canvas"), { width: length, height: this.count });
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    return canvas.toDataURL();
  }

  // For each kind of signal, an SVG path along the edges of its voxels.
  outlines(plane, point, step) {
    return this.masks.map((mask) => {
      const [length, at] = this.cut(mask, plane, point);
      const inside = (along, down) => at(along, down) > 127;
      let path = "";
      for (let down = 0; down < this.count; down++) {
        for (let along = 1; along < length; along++) {
          if (inside(along, down) !== inside(along - 1, down)) path += `M${along} ${down * step}v${step}`;
          if (inside(along, down) !== inside(along, down - 1)) path += `M${along} ${down * step}h1`;
        }
      }
      return path;
    });
  }
}

function startViewer(viewer) {
  const WHEEL_PIXELS_PER_SLICE = 40, ZOOMED = 0.45, CLICK_PIXELS = 4;
  const control = (name) => viewer.querySelector(`[name=${name}]`);
  const all = (selector) => [...viewer.querySelectorAll(selector)];
  const slice = control("slice"), count = Number(slice.max) + 1;
  const tiles = all(".tile"), planes = all(".plane"), jumps = all(".jump"), choices = all(".sequences button");
  const groups = all(".groups button");
  const lesions = [...document.querySelectorAll("#lesions tbody tr")];
  const [width, height, step] = ["width", "height", "step"].map((name) => Number(viewer.dataset[name]));
  const [centreX, centreY] = viewer.dataset.centre.split(" ").map(Number);
  const windows = new Map(), reformatters = new Map();
  const point = { x: centreX, y: centreY };  // of the crosshair; its z is the slider's
  let zoomedOn = { ...point, z: slice.valueAsNumber };
  let active = tiles[0], chosen = tiles[0], jumped = jumps[0], scrolled = 0, pointing = false;
  const inGroup = ({ dataset }) => tiles.filter((tile) => tile.dataset.group === dataset.group);
  const depth = (number) => (count - 0.5 - number) * step;
  const within = (value, size) => Math.min(Math.max(value, 0), size - 0.01);

  // Sets a figure's view and crosshair. The gap in the crosshair leaves a small lesion in sight.
  function frame(figure, top, [wide, high], [x, y], [middleX, middleY]) {
    const [boxWide, boxHigh] = [wide, high].map((size) => size * (control("zoom").checked ? ZOOMED : 1));
    const left = within(middleX - boxWide / 2, wide - boxWide + 0.01);
    const above = within(middleY - boxHigh / 2, high - boxHigh + 0.01);
    figure.querySelector("svg").setAttribute("viewBox", [left, top + above, boxWide, boxHigh].join(" "));
    const cross = `M${x - 6} ${top + y}h-12m24 0h12M${x} ${top + y - 6}v-12m0 24v12`;
    figure.querySelector(".crosshair").setAttribute("d", pointing || control("planes").checked ? cross : "");
  }

  async function reformatterOf(tile) {
    const strips = await Promise.all(all(`#picture-${tile.dataset.key} image`).map((strip) => new Promise((loaded) => {
      const picture = Object.assign(new Image(), { onload: () => loaded(picture), src: strip.getAttribute("href") });
    })));
    const outlines = all(`#outlines-${tile.dataset.key} path`).map((path) => path.getAttribute("d"));
    return new Reformatter(strips, outlines, width, height, count);
  }

  async function showPlanes() {
    const tile = chosen;
    if (!reformatters.has(tile)) reformatters.set(tile, reformatterOf(tile));
    const reformatter = await reformatters.get(tile);
    if (tile !== chosen) return;
    for (const figure of planes) {
      const { plane } = figure.dataset, image = figure.querySelector("image");
      const [along, wide] = plane === "coronal" ? ["x", width] : ["y", height];
      frame(figure, 0, [wide, count * step], [point[along], depth(slice.valueAsNumber)], [zoomedOn[along], depth(zoomedOn.z)]);
      const filter = windows.has(tile) ? `url(#window-${tile.dataset.key})` : "none";
      const attributes = { href: reformatter.picture(plane, point), width: wide, height: count * step, filter };
      for (const [name, value] of Object.entries(attributes)) image.setAttribute(name, value);
      const outlines = reformatter.outlines(plane, point, step);
      figure.querySelectorAll(".outline").forEach((path, n) => path.setAttribute("d", outlines[n] ?? ""));
    }
  }

  function show() {
    const top = slice.valueAsNumber * height, inPlanes = control("planes").checked;
    viewer.classList.toggle("in-planes", inPlanes);
    tiles.forEach((tile, n) => {
      tile.hidden = choices[n].hidden = !inGroup(chosen).includes(tile);
      choices[n].lastElementChild.textContent = inGroup(tile).indexOf(tile) + 1;
      frame(tile, top, [width, height], [point.x, point.y], [zoomedOn.x, zoomedOn.y]);
      tile.classList.toggle("chosen", tile === chosen);
      choices[n].classList.toggle("here", tile === chosen);
      if (inPlanes || tile.hidden) tile.classList.remove("alone");
    });
    for (const group of groups) group.classList.toggle("here", group.dataset.group === chosen.dataset.group);
    for (const jump of jumps) jump.classList.toggle("here", jump === jumped && jump.dataset.slice === slice.value);
    for (const row of lesions) row.classList.toggle("here", row === jumped);
    viewer.querySelector("output").value = `${slice.valueAsNumber + 1}/${count}`;
    if (inPlanes) showPlanes();
  }

  function goTo(number) {
    slice.value = number;
    show();
  }

  // To a button's slice, or to the lesion in a row of the table, on the sequence that shows it best.
  function jumpTo(target) {
    jumped = target;
    pointing = lesions.includes(target);
    let [x, y, z] = [centreX, centreY, Number(target.dataset.slice)];
    if (pointing) {
      const world = [...target.dataset.at.split(" ").map(Number), 1];
      [x, y, z] = JSON.parse(viewer.dataset.fromWorld).map((row) => row.reduce((sum, each, n) => sum + each * world[n], 0));
      chosen = tiles.find((tile) => tile.dataset.key === target.dataset.sequence) ?? chosen;
      viewer.scrollIntoView({ block: "nearest" });
    }
    Object.assign(point, { x: within(x, width), y: within(y, height) });
    zoomedOn = { ...point, z };
    goTo(Math.round(z));
  }

  // Moves the crosshair to where the pointer is, in an axial tile or in one of the other planes.
  function pointAt(figure, { clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(figure.querySelector("svg").getScreenCTM().inverse());
    const { plane } = figure.dataset;
    if (plane === "sagittal") point.y = within(x, height);
    else point.x = within(x, width);
    if (plane) {
      slice.value = Math.round(count - 0.5 - y / step);
    } else {
      point.y = within(y - slice.valueAsNumber * height, height);
      chosen = figure;
    }
    pointing = true;
    show();
  }

  function scroll({ dataset: { plane } }, steps) {
    if (plane === "coronal") point.y = within(point.y + steps, height);
    if (plane === "sagittal") point.x = within(point.x + steps, width);
    goTo(slice.valueAsNumber - (plane ? 0 : steps));
  }

  function setWindow(tile, span, level) {
    windows.set(tile, [span, level]);
    const filter = viewer.querySelector(`#window-${tile.dataset.key}`);
    for (const channel of filter.firstElementChild.children) {
      channel.setAttribute("slope", 1 / span);
      channel.setAttribute("intercept", 0.5 - level / span);
    }
    tile.querySelector("use").setAttribute("filter", `url(#${filter.id})`);
    if (tile === chosen) for (const image of all(".plane image")) image.setAttribute("filter", `url(#${filter.id})`);
  }

  function dragWindow(tile, right, down) {
    const [span, level] = windows.get(tile) ?? [1, 0.5];
    setWindow(tile, Math.max(span + right / 300, 0.05), level + down / 400);
  }

  // In three planes, that only chooses the sequence.
  function enlarge(tile) {
    active = chosen = tile;
    for (const each of tiles) each.classList.toggle("alone", each === tile && !each.classList.contains("alone"));
    show();
  }

  // The tile in the same place of another group.
  function showGroup(button) {
    active = chosen = inGroup(button)[inGroup(chosen).indexOf(chosen)] ?? inGroup(button)[0];
    show();
  }

  for (const group of groups) group.addEventListener("click", () => showGroup(group));
  for (const figure of [...tiles, ...planes]) {
    figure.addEventListener("wheel", (event) => {
      if (event.ctrlKey) return;  // the browser's own zoom
      event.preventDefault();
      // A wheel sends one large step for each notch, and a trackpad many small ones.
      scrolled += event.deltaMode ? event.deltaY * WHEEL_PIXELS_PER_SLICE : event.deltaY;
      if (Math.abs(scrolled) < WHEEL_PIXELS_PER_SLICE) return;
      scroll(figure, Math.sign(scrolled));
      scrolled = 0;
      viewer.focus({ preventScroll: true });
    }, { passive: false });
    let dragged = 0;
    figure.addEventListener("pointerdown", (event) => {
      dragged = 0;
      figure.setPointerCapture(event.pointerId);
    });
    figure.addEventListener("pointermove", (event) => {
      active = figure.dataset.plane ? chosen : figure;
      if (!figure.hasPointerCapture(event.pointerId)) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      if (dragged > CLICK_PIXELS) dragWindow(active, event.movementX, event.movementY);
    });
    figure.addEventListener("click", (event) => dragged <= CLICK_PIXELS && pointAt(figure, event));
  }
  tiles.forEach((tile, n) => {
    tile.addEventListener("dblclick", () => enlarge(tile));
    choices[n].addEventListener("click", () => enlarge(tile));
  });
  control("zoom").addEventListener("input", () => { zoomedOn = { ...point, z: slice.valueAsNumber }; });
  viewer.addEventListener("input", show);
  control("reset").addEventListener("click", () => tiles.forEach((tile) => setWindow(tile, 1, 0.5)));
  const stops = [...jumps, ...lesions];
  for (const stop of stops) stop.addEventListener("click", () => jumpTo(stop));

  // Letters and digits work anywhere on the page; the arrows only while the images have the focus.
  function actionOf({ key, shiftKey, target }) {
    const toggle = { n: "nuclei", a: "signal", z: "zoom", p: "planes", r: "reset" }[key.toLowerCase()];
    const drag = shiftKey && { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] }[key];
    const step = { ArrowUp: 1, ArrowDown: -1, PageUp: 5, PageDown: -5 }[key];
    if (toggle) return () => control(toggle)?.click();
    const nextGroup = groups[(groups.findIndex((group) => group.matches(".here")) + 1) % groups.length];
    if (key.toLowerCase() === "s" && nextGroup) return () => showGroup(nextGroup);
    if (key.toLowerCase() === "j" && stops.length) return () => jumpTo(stops[(stops.indexOf(jumped) + 1) % stops.length]);
    if (inGroup(chosen)[key - 1]) return () => enlarge(inGroup(chosen)[key - 1]);
    if (!viewer.contains(target)) return null;
    if (drag) return () => dragWindow(active, ...drag);
    return step && (() => goTo(slice.valueAsNumber + step));
  }
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("select, input:not([type=radio], [type=checkbox], [type=range])");
    const action = !(typing || event.ctrlKey || event.metaKey || event.altKey) && actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  show();
}
document.querySelectorAll(".viewer").forEach(startViewer);
