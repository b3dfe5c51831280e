import { $, call, on, onDrop, say, staying, storedName, upload } from "./room.js";

const form = $("#new-case");
const SENT_AT_ONCE = 4, BUNDLE_FILES = 100, BUNDLE_BYTES = 8 * 2 ** 20;
const INVITATION = $("#chosen").textContent;
let chosen = [];  // [path, file]

const sizeOf = (files) => files.reduce((sum, [, file]) => sum + file.size, 0);

function show(files) {
  chosen = files;
  const what = chosen.length === 1 ? chosen[0][0] : `${chosen.length.toLocaleString()} files`;
  $("#chosen").textContent = chosen.length ? `${what}, ${Math.ceil(sizeOf(chosen) / 2 ** 20).toLocaleString()} MB` : INVITATION;
  $("#forget").hidden = !chosen.length;
}

// Files add to those chosen before. Exports reuse their files' names, so one that clashes gets a folder.
function choose(files) {
  const visible = files.filter(([path]) => !/(^|\/)(\.|__MACOSX)/.test(path));
  const earlier = new Map(chosen);
  const isAgain = ([path, file]) => ["size", "lastModified"].every((fact) => earlier.get(path)?.[fact] === file[fact]);
  const folder = visible.some((each) => earlier.has(each[0]) && !isAgain(each)) ? `more-${chosen.length}/` : "";
  const added = folder ? visible.map(([path, file]) => [folder + path, file]) : visible.filter((each) => !isAgain(each));
  const all = [...chosen, ...added];
  if (all.length > form.dataset.mostFiles || sizeOf(all) > form.dataset.mostBytes) {
    return say("That is more than one case can hold. Choose one study.", true);
  }
  show(all);
  if (added.length) $("#age").focus();
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader(), files = [];
  // Each call gives only some of the entries.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    files.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return files;
}

// Small files travel together, since a DICOM export has thousands. A large one goes alone.
function bundled(files) {
  const bundles = [];
  for (const each of files) {
    const last = bundles.at(-1);
    if (last && last.length < BUNDLE_FILES && sizeOf([...last, each]) <= BUNDLE_BYTES) last.push(each);
    else bundles.push([each]);
  }
  return bundles;
}

function sendBundle(id, files) {
  if (files.length === 1) return upload(`/api/cases/${id}/files`, ...files[0]);
  const list = JSON.stringify(files.map(([path, file]) => [storedName(path), file.size]));
  return upload(`/api/cases/${id}/bundles`, "", new Blob([`${list}\n`, ...files.map(([, file]) => file)]));
}

async function send(id) {
  const waiting = bundled(chosen);
  const sent = Object.assign($("#sent"), { hidden: false, max: sizeOf(chosen) || 1 });
  const sender = async () => {
    for (let next; (next = waiting.shift());) {
      await sendBundle(id, next).catch((error) => {
        waiting.length = 0;
        throw error;
      });
      sent.value += sizeOf(next);
    }
  };
  await Promise.all(Array.from({ length: SENT_AT_ONCE }, sender));
}

on("submit", "#new-case", async () => {
  if (!chosen.length) return say("Drop in the study's files first.", true);
  const { name, blinded, history, final_diagnosis, ...features } = Object.fromEntries(new FormData(form));
  let id;
  $("#diagnose").disabled = true;
  try {
    ({ id } = await call("POST", "/api/cases", { name, history, features, blinded: Boolean(blinded) }));
    if (final_diagnosis) await call("PATCH", `/api/cases/${id}`, { final_diagnosis });
    await staying(() => send(id));
    await call("POST", `/api/cases/${id}/diagnosis`);
    location.assign(`/cases/${id}`);
  } catch (error) {
    say(error.message, true);
    $("#diagnose").disabled = false;
    $("#sent").hidden = true;
    $("#sent").removeAttribute("value");
    if (id) await call("DELETE", `/api/cases/${id}`).catch(() => {});  // else it is listed as unfinished
  }
});
on("click", "[data-pick]", (button) => $(`#${button.dataset.pick}`).click());
on("click", "#forget", () => show([]));
on("change", "[type=file]", (input) => {
  choose([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
  input.value = "";
});
onDrop(async (dropped) => {
  const found = [...dropped.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry(), file = item.getAsFile();
    return entry ? filesIn(entry) : [[file.name, file]];
  });
  choose((await Promise.all(found)).flat());
});
