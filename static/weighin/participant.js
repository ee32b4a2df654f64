// Comforts only. Every page works without this file.
const form = document.querySelector("form");

// A page restored by the Back button may be one that has been answered since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

function matches(answers, { any_of, at_least, at_most }) {
  if (any_of.length) return answers.some((answer) => any_of.includes(answer));
  const number = Number(answers[0]?.replace(",", ".").replace("−", "-").trim() || NaN);
  return number >= (at_least ?? -Infinity) && number <= (at_most ?? Infinity);
}

function showApplicableQuestions() {
  for (const question of document.querySelectorAll("[data-show-if]")) {
    const given = new FormData(form);
    const rule = Object.entries(JSON.parse(question.dataset.showIf));
    question.hidden = !rule.every(([name, match]) => matches(given.getAll(name), match));
    question.querySelector(".only-if").hidden = true;
    for (const input of question.querySelectorAll("input, textarea")) input.disabled = question.hidden;
  }
}
form?.addEventListener("input", showApplicableQuestions);
showApplicableQuestions();

// Only the signals that the consent page has disclosed.
const signals = form?.dataset.signals?.split(" ") ?? [];
const noted = {};
let leftAt;
if (signals.includes("pasting")) {
  for (const kind of ["paste", "drop"]) form.addEventListener(kind, () => (noted._pasted = 1));
}
if (signals.includes("focus_loss")) {
  let away = 0;
  addEventListener("blur", () => (leftAt = Date.now()));
  addEventListener("focus", () => {
    away += leftAt ? Date.now() - leftAt : 0;
    leftAt = undefined;
    noted._away = Math.round(away / 1000);
  });
}
form?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of Object.entries(noted)) formData.set(name, value);
});
