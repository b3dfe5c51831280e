import { setReader, showAnswer } from "./reader.js";
import { $, act, call, change, on, refresh, request } from "./room.js";

const toImages = () => $(".viewer")?.focus({ preventScroll: true });

on("change", "#corrections input", ({ form, name, value }) => {
  change("PATCH", `${form.dataset.api}/features`, { [name]: value || null });
});
on("change", "#more select", (list) => {
  change("PATCH", `${$("#more").dataset.api}/features`, { [list.value]: "yes" });
  list.value = "";
});
// After a click, the arrow keys should scroll the images and not change the feature again.
on("click", "#corrections [type=radio]", (_, event) => event.detail && toImages());

// The browser takes on the reader's name, and shows the answer, only once their reading is accepted.
on("submit", "#reading", (form) => act(async () => {
  const fields = new FormData(form), reader = fields.get("reader").trim();
  if (!reader) throw new Error("Give your name or initials.");
  const json = { diagnoses: fields.getAll("diagnosis"), group: fields.get("group"), keep_group: true };
  await request(`${form.dataset.api}/readings`, { method: "POST", json, headers: { "X-Query": new URLSearchParams({ reader }) } });
  setReader(reader);
  showAnswer();
  await refresh();
}));
on("click", "#show-answer", () => {
  showAnswer();
  act(refresh);
});
on("click", "[data-hand-over]", () => {
  setReader("");
  $("main").hidden = true;
  location.reload();
});

// One reader's level of training must not pass to the next.
const forgetTraining = () => { $("#reading").elements.group.value = ""; };
on("input", "#reading [name=reader]", (field) => field.defaultValue && forgetTraining());
document.addEventListener("readerchanged", () => {
  const field = $("#reading [name=reader]");
  if (!field || field.value.trim() === $("#reader").value) return;
  field.value = $("#reader").value;
  forgetTraining();
});

on("click", "#rename", ({ dataset }) => {
  const name = prompt("The case's name", dataset.name)?.trim();
  if (name) change("PATCH", dataset.api, { name });
});

on("submit", "#compare", (form) => act(async () => {
  const page = `${form.dataset.page}/${form.elements.earlier.value}`;
  await call("POST", `/api${page}`);
  location.assign(page);
}));

const markUnsaved = (field) => field?.form.classList.toggle("edited", field.value !== field.defaultValue);
on("input", "#final-diagnosis", markUnsaved);
document.addEventListener("refreshed", () => markUnsaved($("#final-diagnosis")));

// Studies are never mixed, so only the chosen one's series are on offer.
function showSeriesOfStudy() {
  const study = $("#series-choice")?.elements.study?.value;
  if (!study) return;
  for (const choice of document.querySelectorAll("[data-series]")) choice.closest("tr").hidden = choice.dataset.study !== study;
}
on("change", "#series-choice [name=study]", showSeriesOfStudy);
showSeriesOfStudy();

on("submit", "#series-choice", (form) => act(async () => {
  const study = form.elements.study?.value;
  const choices = [...form.querySelectorAll("[data-series]")].filter((each) => !study || each.dataset.study === study);
  const series = study ? { study } : {};
  // What was in use and no longer is must be turned down, or it would be chosen again.
  for (const choice of choices) {
    const before = choice.querySelector("[selected]")?.value;
    if (before) series[before] = "none";
  }
  const used = choices.filter((choice) => choice.value);
  if (new Set(used.map((choice) => choice.value)).size < used.length) throw new Error("Use each sequence for one series only.");
  for (const choice of used) series[choice.value] = choice.dataset.series;
  await call("POST", `${form.dataset.api}/diagnosis`, { series });
  await refresh();
}));

toImages();
