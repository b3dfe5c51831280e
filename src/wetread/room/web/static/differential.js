import { $, on } from "./room.js";

// What is symmetric is bilateral, and a ring is enhancement. Of two clicks that clash, the later wins.
on("input", "#known [type=radio]", (clicked) => {
  for (const { dataset: { part, whole } } of document.querySelectorAll("[data-part]")) {
    if (!($(`#${part}-yes`)?.checked && $(`#${whole}-no`)?.checked)) continue;
    if (clicked.name === part) $(`#${whole}-yes`).checked = true;
    if (clicked.name === whole) $(`#${part}-no`).checked = true;
  }
});

// The link to this very page would clear the case. Only Clear does that.
on("click", "nav [aria-current]", (_, event) => event.ctrlKey || event.metaKey || event.preventDefault());

// Following the link would start a new entry in the browser's history, without the text.
on("click", "#leader a", (_, event) => {
  event.preventDefault();
  $("#answer").scrollIntoView();
});
